import sharp, { type Metadata, type SharpOptions } from "sharp";
import type { Picture } from "../../data/dataset.js";
import { InputError } from "../../errors.js";
import { decodeBmp, isBmp } from "./decode-bmp.js";
import { damaged, refuseIfHuge, unsupported } from "./refusals.js";

const FORMATS = ["png", "jpeg", "tiff", "webp", "gif"];

/** libjpeg's warnings about oddities of cameras and scanners. Its others mean that it made pixels up. */
const HARMLESS_WARNING = /extraneous bytes before marker|Invalid SOS parameters|unknown JFIF revision/;

// Each file is decoded once, so libvips' cache would only hold memory.
sharp.cache(false);

/**
 * The upright image as 8-bit RGB, whatever its name says. Alpha is dropped, as Pillow's `convert` drops it.
 * libvips keeps one error text for the whole process, so run no other decoding beside this.
 */
export function decodeImage(bytes: Uint8Array): Promise<Picture> {
  return decodeFlawless(bytes).catch((error: Error) => {
    if (HARMLESS_WARNING.test(error.message)) return decode(bytes, "error");
    throw error;
  });
}

/** Safe beside other decoding, but it also refuses harmless oddities, and may give another file's reason. */
export function decodeFlawless(bytes: Uint8Array): Promise<Picture> {
  return decode(bytes, "warning");
}

async function decode(bytes: Uint8Array, jpegFailsOn: "warning" | "error"): Promise<Picture> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (buffer.length === 0) throw new InputError("is empty. Copy or export it again.");
  if (isBmp(buffer)) return decodeBmp(buffer);
  try {
    const header = await checkedHeader(buffer);
    return await decodePixels(buffer, header, header.format === "jpeg" ? jpegFailsOn : "error");
  } catch (error) {
    throw error instanceof InputError ? error : explained(error as Error);
  }
}

function explained({ message }: Error): InputError {
  if (!message.includes("unsupported image format"))
    return damaged(message.split("\n")[0].replace(/[:\s]+$/, ""));
  return new InputError(
    "is not a PNG, JPEG, BMP, TIFF or WebP image, or is too truncated or damaged to tell. Export it again as one.",
  );
}

async function checkedHeader(buffer: Buffer): Promise<Metadata> {
  const headerOf = (page: number): Promise<Metadata> =>
    sharp(buffer, { page, limitInputPixels: false, failOn: "error" }).metadata();
  const header = await headerOf(0);
  const { format, width, height, depth, pages = 1 } = header;
  if (!FORMATS.includes(format)) throw unsupported(`in the ${format.toUpperCase()} format`);
  refuseIfHuge(width, height);
  if (depth !== "uchar" && depth !== "ushort")
    throw unsupported(`an image of signed, 32-bit or floating-point values (${depth})`);
  // Smaller pages are a thumbnail or a pyramid of the first. Others are pictures in their own right.
  if (pages > 1 && (await headerOf(1)).width >= width)
    throw unsupported(`a series of ${pages} pages or frames`);
  return header;
}

async function decodePixels(
  buffer: Buffer,
  header: Metadata,
  failOn: SharpOptions["failOn"],
): Promise<Picture> {
  // Stored values are used as they are, as in PyTorch pipelines. Only inks need a profile to mean a colour.
  const isInk = header.space === "cmyk";
  const image = sharp(buffer, { failOn, autoOrient: true, ignoreIcc: !isInk });
  if (isInk && !header.hasProfile) {
    const { data, info } = await image
      .pipelineColourspace("cmyk")
      .toColourspace("cmyk")
      .raw()
      .toBuffer({ resolveWithObject: true });
    return paint(info, (at, channel) => ((255 - data[at + channel]) * (255 - data[at + 3])) / 255);
  }
  if (header.depth === "ushort") {
    const { data, info } = await image
      .toColourspace("rgb16")
      .raw({ depth: "ushort" })
      .toBuffer({ resolveWithObject: true });
    const levels = new Uint16Array(data.buffer, data.byteOffset, data.length / 2);
    return paint(info, (at, channel) => levels[at + channel] / 257);
  }
  const { data, info } = await image
    .toColourspace("srgb")
    .ensureAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true });
  for (let alpha = 3; alpha < data.length; alpha += 4) data[alpha] = 255;
  return { width: info.width, height: info.height, pixels: data };
}

/** Builds a picture from each colour's level, given where the pixel starts among the decoded values. */
function paint(
  { width, height, channels }: { width: number; height: number; channels: number },
  level: (at: number, channel: number) => number,
): Picture {
  const pixels = new Uint8Array(width * height * 4).fill(255);
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let channel = 0; channel < 3; channel++)
      pixels[pixel * 4 + channel] = Math.round(level(pixel * channels, channel));
  }
  return { width, height, pixels };
}
