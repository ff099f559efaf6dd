// The four unrelated kinds of JPEG that DICOM uses.
import { createRequire } from "node:module";
import {
  cornerstoneDecoder,
  type DecodedValues,
  type LibraryLoader,
  type ValuesDecoder,
} from "../../../data/images/cornerstone.js";
import { jpeg2000Header } from "../../../data/images/jpeg-2000.js";
import { asRgb, frameHeaderOf, MARKERS, partsOf, segmentsOf } from "../../../data/images/jpeg-segments.js";
import { damaged } from "../../../data/images/refusals.js";
import { decodeStill } from "../decode-still.js";
import { interleaved, type Layout, type Levels, unreadable, valuesOf } from "./layout.js";
import { losslessValues } from "./lossless-jpeg.js";

const require = createRequire(import.meta.url);

function loader(library: string): LibraryLoader {
  return (settings) => (require(`@cornerstonejs/${library}/decodewasmjs`) as LibraryLoader)(settings);
}

export const decodeWithOpenJpeg: ValuesDecoder = cornerstoneDecoder(loader("codec-openjpeg"), "J2KDecoder");
const decodeWithCharLs = cornerstoneDecoder(loader("codec-charls"), "JpegLSDecoder");

/** The DICOM header's size has been judged against the limit. A codec must not be handed a larger one. */
function checkSize(coded: { width: number; height: number; channels: number }, layout: Layout): void {
  if (coded.width === layout.width && coded.height === layout.height && coded.channels === layout.channels)
    return;
  throw damaged("its compressed pixels do not have the size that its header gives");
}

export async function decodeJpeg(frame: Uint8Array, layout: Layout): Promise<Levels> {
  const segments = segmentsOf(frame).filter(({ marker }) => marker !== MARKERS.exif);
  const header = frameHeaderOf(segments);
  if (header.precision !== 8)
    throw unreadable(
      `${header.precision}-bit pixels in the transfer syntax JPEG Extended (1.2.840.10008.1.2.4.51)`,
    );
  checkSize({ ...header, channels: header.channels.length }, layout);
  const parts = partsOf(layout.colours === "RGB" ? asRgb(segments) : segments);
  const { pixels } = (await decodeStill(Buffer.concat(parts))).picture;
  return { values: pixels.filter((_, at) => at % 4 < layout.channels), isRgb: true };
}

export function decodeLosslessJpeg(frame: Uint8Array, layout: Layout): Levels {
  const segments = segmentsOf(frame);
  const header = frameHeaderOf(segments);
  checkSize({ ...header, channels: header.channels.length }, layout);
  return { values: losslessValues(segments, header) };
}

export async function decodeJpegLs(frame: Uint8Array, layout: Layout): Promise<Levels> {
  const header = frameHeaderOf(segmentsOf(frame));
  checkSize({ ...header, channels: header.channels.length }, layout);
  return levelsOf(await decodeWithCharLs(frame), layout);
}

export async function decodeJpeg2000(frame: Uint8Array, layout: Layout): Promise<Levels> {
  const header = jpeg2000Header(frame);
  checkSize({ ...header, channels: header.channels.length }, layout);
  return levelsOf(await decodeWithOpenJpeg(frame), layout);
}

function levelsOf({ bytes, bits, isPlanar }: DecodedValues, layout: Layout): Levels {
  const values = valuesOf(bytes, bits);
  if (values.length !== layout.width * layout.height * layout.channels)
    throw damaged("not all of its pixels can be decoded");
  return { values: isPlanar ? interleaved(values, layout.channels) : values, bits };
}
