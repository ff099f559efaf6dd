// PNG, JPEG, BMP, TIFF, WebP and GIF. libvips keeps one error text for the whole process, which may be another
// file's, so no verdict or message here is drawn from it.
import sharp, { type Metadata, type OutputInfo } from "sharp";
import type { BitDepth, Picture } from "../../data/dataset.js";
import { whiteOf } from "../../data/images/bit-depth.js";
import { isJpeg } from "../../data/images/jpeg-segments.js";
import type { Decoded } from "../../data/images/prepare.js";
import { damaged, empty, refuseIfHuge, unrecognised, unsupported } from "../../data/images/refusals.js";
import { decodeBmp, isBmp } from "./decode-bmp.js";
import { withoutOddities } from "./jpeg-scans.js";

const FORMATS = ["png", "jpeg", "tiff", "webp", "gif"];
/** The colour spaces that are read, with their channels. One more is taken for alpha. */
const CHANNELS: Record<string, number> = { "b-w": 1, grey16: 1, srgb: 3, rgb: 3, rgb16: 3, cmyk: 4 };

type Still = Pick<Decoded, "picture" | "brightest">;

// Each file is decoded once, so libvips' cache would only hold memory.
sharp.cache(false);

/** The upright image as 8-bit RGB. Alpha is dropped, as Pillow's `convert` drops it. */
export async function decodeStill(bytes: Uint8Array, bitDepth?: BitDepth): Promise<Still> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (buffer.length === 0) throw empty();
  if (isBmp(buffer)) return { picture: decodeBmp(buffer) };
  const header = await checkedHeader(buffer);
  const levels = await levelsOf(isJpeg(buffer) ? withoutOddities(buffer) : buffer, header).catch(() => {
    throw damaged("not all of its pixels can be decoded");
  });
  return pictureOf(levels, header, bitDepth);
}

async function checkedHeader(buffer: Buffer): Promise<Metadata> {
  const headerOf = (page: number): Promise<Metadata> =>
    sharp(buffer, { page, limitInputPixels: false, failOn: "error" })
      .metadata()
      .catch(() => {
        throw unrecognised(buffer);
      });
  const header = await headerOf(0);
  const { format, width, height, depth, space, channels, pages = 1 } = header;
  if (format === "heif") throw unrecognised(buffer);
  if (!FORMATS.includes(format)) throw unsupported(`in the ${format.toUpperCase()} format`);
  refuseIfHuge(width, height);
  if (/lab/.test(space)) throw unsupported("an image in Lab colour");
  if (depth !== "uchar" && depth !== "ushort")
    throw unsupported(`an image of signed, 32-bit or floating-point values (${depth})`);
  if (!(space in CHANNELS))
    throw unsupported(`an image of ${channels} channels in the colour space ${space}`);
  if (channels > CHANNELS[space] + 1)
    throw unsupported(`an image with ${channels - CHANNELS[space]} extra channels`);
  // Smaller pages are a thumbnail or a pyramid of the first. Others are pictures in their own right.
  if (pages > 1 && (await headerOf(1)).width >= width)
    throw unsupported(`a series of ${pages} pages or frames`);
  return header;
}

/** Stored values are used as they are, as in PyTorch pipelines. Only inks need a profile to mean a colour. */
function isPlainInk({ space, hasProfile }: Metadata): boolean {
  return space === "cmyk" && !hasProfile;
}

function isDeep({ depth, space }: Metadata): boolean {
  return depth === "ushort" && space !== "cmyk";
}

function levelsOf(buffer: Buffer, header: Metadata): Promise<{ data: Buffer; info: OutputInfo }> {
  // In a JPEG, missing pixels draw only a warning.
  const failOn = header.format === "jpeg" ? "warning" : "error";
  const image = sharp(buffer, { failOn, autoOrient: true, ignoreIcc: header.space !== "cmyk" });
  if (isPlainInk(header)) image.pipelineColourspace("cmyk").toColourspace("cmyk").raw();
  else if (isDeep(header)) image.toColourspace("rgb16").raw({ depth: "ushort" });
  else image.toColourspace("srgb").ensureAlpha().raw();
  return image.toBuffer({ resolveWithObject: true });
}

function pictureOf(
  { data, info }: { data: Buffer; info: OutputInfo },
  header: Metadata,
  bitDepth?: BitDepth,
): Still {
  if (isPlainInk(header))
    return {
      picture: paint(info, (at, channel) => ((255 - data[at + channel]) * (255 - data[at + 3])) / 255),
    };
  if (isDeep(header)) {
    const levels = new Uint16Array(data.buffer, data.byteOffset, data.length / 2);
    let brightest = 0;
    for (let at = 0; at < levels.length; at += info.channels)
      brightest = Math.max(brightest, levels[at], levels[at + 1], levels[at + 2]);
    const step = whiteOf(brightest, bitDepth) / 255;
    return { picture: paint(info, (at, channel) => levels[at + channel] / step), brightest };
  }
  if (info.channels !== 4) return { picture: paint(info, (at, channel) => data[at + channel]) };
  for (let alpha = 3; alpha < data.length; alpha += 4) data[alpha] = 255;
  return { picture: { width: info.width, height: info.height, pixels: data } };
}

/** Builds a picture from each colour's level, given where the pixel starts among the decoded values. */
export function paint(
  { width, height, channels }: { width: number; height: number; channels: number },
  level: (at: number, channel: number) => number,
): Picture {
  const pixels = new Uint8Array(width * height * 4).fill(255);
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let channel = 0; channel < 3; channel++)
      pixels[pixel * 4 + channel] = Math.min(255, Math.max(0, Math.round(level(pixel * channels, channel))));
  }
  return { width, height, pixels };
}
