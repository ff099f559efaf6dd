import { decode } from "bmp-ts";
import type { Picture } from "../../data/dataset.js";
import { damaged, MEGAPIXEL_LIMIT, refuseIfHuge, unsupported } from "../../data/images/refusals.js";

/** Where the header keeps each field, in bytes from the start of the file. */
const AT = {
  pixels: 10,
  headerSize: 14,
  width: 18,
  height: 22,
  depth: 28,
  compression: 30,
  pixelBytes: 34,
  masks: 54,
};
const PLAIN_HEADER = 40;
const WINDOWS_HEADERS = [PLAIN_HEADER, 52, 56, 108, 124];
const OS2_HEADERS = [12, 16, 64];
const DEPTHS = [1, 4, 8, 16, 24, 32];
const UNCOMPRESSED = 0;
const RUN_LENGTH = [1, 2];
const BIT_FIELDS = [3, 6];

export function isBmp(bytes: Buffer): boolean {
  if (bytes.length < AT.width || bytes.toString("latin1", 0, 2) !== "BM") return false;
  return [...WINDOWS_HEADERS, ...OS2_HEADERS].includes(bytes.readUInt32LE(AT.headerSize));
}

export function decodeBmp(bytes: Buffer): Picture {
  if (OS2_HEADERS.includes(bytes.readUInt32LE(AT.headerSize))) throw unsupported("an OS/2 BMP");
  if (bytes.length < AT.masks) throw damaged("its header is cut short");
  refuseIfHuge(bytes.readInt32LE(AT.width), Math.abs(bytes.readInt32LE(AT.height)));
  const depth = bytes.readUInt16LE(AT.depth);
  const compression = bytes.readUInt32LE(AT.compression);
  if (![UNCOMPRESSED, ...RUN_LENGTH, ...BIT_FIELDS].includes(compression))
    throw unsupported(`a BMP with compression method ${compression}`);
  if (!DEPTHS.includes(depth)) throw unsupported(`a BMP of ${depth} bits a pixel`);
  // bmp-ts would fill in the missing runs.
  if (
    RUN_LENGTH.includes(compression) &&
    bytes.length < bytes.readUInt32LE(AT.pixels) + bytes.readUInt32LE(AT.pixelBytes)
  ) {
    throw damaged("its pixels are cut short");
  }

  const picture = decodePixels(compression === UNCOMPRESSED && depth > 8 ? withoutMasks(bytes) : bytes);
  const bitsIn = (channel: number): number => {
    if (!BIT_FIELDS.includes(compression)) return depth === 16 ? 5 : 8;
    return bytes
      .readUInt32LE(AT.masks + 4 * channel)
      .toString(2)
      .replaceAll("0", "").length;
  };
  stretchLevels(picture.pixels, [0, 1, 2].map(bitsIn));
  return picture;
}

function decodePixels(bytes: Buffer): Picture {
  try {
    const { width, height, data } = decode(bytes, { toRGBA: true, maxResolutionInMP: MEGAPIXEL_LIMIT });
    return { width, height, pixels: data };
  } catch (error) {
    throw damaged((error as Error).message);
  }
}

/** bmp-ts obeys a long header's colour masks even where the format says that they are unused, and zero. */
function withoutMasks(bytes: Buffer): Buffer {
  const copy = Buffer.from(bytes);
  copy.writeUInt32LE(PLAIN_HEADER, AT.headerSize);
  return copy;
}

/** bmp-ts widens a channel by shifting, which leaves five-bit white at 248, and it leaves alpha unset. */
function stretchLevels(pixels: Uint8Array, bits: number[]): void {
  const gains = bits.map((count) => (count > 0 && count < 8 ? 255 / (256 - 2 ** (8 - count)) : 1));
  for (let at = 0; at < pixels.length; at += 4) {
    for (let channel = 0; channel < 3; channel++)
      pixels[at + channel] = Math.round(pixels[at + channel] * gains[channel]);
    pixels[at + 3] = 255;
  }
}
