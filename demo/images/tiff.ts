import UTIF, { type IFD } from "utif2";
import type { BitDepth } from "../../src/data/dataset.js";
import { damaged, refuseIfHuge, unsupported } from "../../src/data/images/refusals.js";
import { eightBit, type Still } from "./levels.js";
import { commandLineOnly } from "./native.js";
import { upright } from "./orientation.js";

const TAGS = {
  width: 256,
  height: 257,
  bits: 258,
  compression: 259,
  colours: 262,
  stripStarts: 273,
  orientation: 274,
  channels: 277,
  stripBytes: 279,
  planes: 284,
  tileStarts: 324,
  tileBytes: 325,
  numberFormat: 339,
};
/** None, LZW, Deflate under both of its numbers, and PackBits. */
const LOSSLESS = [1, 5, 8, 32946, 32773];
const [GREY, RGB] = [1, 2];
const LAB = [8, 9, 10];
const TAG_BYTES = 12;

function tagOf(page: IFD, name: keyof typeof TAGS): number[] {
  return Array.from((page[`t${TAGS[name]}`] ?? []) as number[]);
}

export function decodeTiff(bytes: Buffer, bitDepth?: BitDepth): Still {
  const file = new Uint8Array(bytes).buffer;
  const pages = UTIF.decode(file);
  checkPages(pages, bytes);
  const [page] = pages;
  const [[bits = 1], [colours], [channels = 1]] = (["bits", "colours", "channels"] as const).map((name) =>
    tagOf(page, name),
  );
  if (bits > 16 || (tagOf(page, "numberFormat")[0] ?? 1) !== 1)
    throw unsupported("an image of signed, 32-bit or floating-point values");
  if (LAB.includes(colours)) throw unsupported("an image in Lab colour");
  const extra = channels - (colours === RGB ? 3 : 1);
  if ([GREY, RGB].includes(colours) && extra > 1) throw unsupported(`an image with ${extra} extra channels`);
  if (!LOSSLESS.includes(tagOf(page, "compression")[0] ?? 1))
    throw commandLineOnly("a TIFF with JPEG or another uncommon compression");
  if (![8, 16].includes(bits) || ![GREY, RGB].includes(colours))
    throw commandLineOnly("a TIFF that is not 8-bit or 16-bit grey or RGB");
  if (channels > 1 && tagOf(page, "planes")[0] === 2) throw commandLineOnly("a TIFF in separate planes");

  UTIF.decodeImage(file, page);
  const { width, height, data } = page;
  if (data.length < (width * height * channels * bits) / 8) throw damaged("its pixels are cut short");
  const levels = (bits === 16 ? new Uint16Array(data.buffer) : data).subarray(0, width * height * channels);
  const { pixels, brightest } = eightBit(levels, { channels, grey: colours !== RGB, bitDepth });
  return { picture: upright({ width, height, pixels }, tagOf(page, "orientation")[0]), brightest };
}

/** UTIF reads zeros past a file's end, where the tags, their values or the pixels should have been. */
function isWhole(page: IFD, bytes: Buffer): boolean {
  const [view, littleEndian] = [new DataView(bytes.buffer, bytes.byteOffset), bytes[0] === 0x49];
  const tagsStart = view.getUint32(4, littleEndian) + 2;
  if (tagsStart > bytes.length) return false;
  if (tagsStart + TAG_BYTES * view.getUint16(tagsStart - 2, littleEndian) > bytes.length) return false;
  const starts = [...tagOf(page, "stripStarts"), ...tagOf(page, "tileStarts")];
  const lengths = [...tagOf(page, "stripBytes"), ...tagOf(page, "tileBytes")];
  return (
    ![...starts, ...lengths, ...tagOf(page, "bits"), ...tagOf(page, "numberFormat")].includes(0) &&
    starts.length > 0 &&
    starts.every((start, at) => start + lengths[at] <= bytes.length)
  );
}

function checkPages(pages: IFD[], bytes: Buffer): void {
  const [page, next] = pages;
  if (!page || !isWhole(page, bytes)) throw damaged("it is cut short");
  const [width] = tagOf(page, "width");
  refuseIfHuge(width, tagOf(page, "height")[0]);
  // Smaller pages are a thumbnail or a pyramid of the first.
  if (next && tagOf(next, "width")[0] >= width)
    throw unsupported(`a series of ${pages.length} pages or frames`);
}
