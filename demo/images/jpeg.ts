import type { Picture } from "../../src/data/dataset.js";
import {
  frameHeaderOf,
  MARKERS,
  partsOf,
  type Segment,
  segmentsOf,
} from "../../src/data/images/jpeg-segments.js";
import { damaged, refuseIfHuge } from "../../src/data/images/refusals.js";
import { commandLineOnly, decodeNatively } from "./native.js";

/** Bytes that hold no marker, and that decode to something other than flat grey. */
const FILLER = Array.from({ length: 256 }, (_, at) => (37 * at + 90) % 255);

/** Reads the headers first, since a browser would pad a short file and take memory for a huge one. */
export async function decodeJpeg(bytes: Buffer): Promise<Picture> {
  const segments = segmentsOf(bytes);
  const { width, height, channels } = frameHeaderOf(segments);
  refuseIfHuge(width, height);
  const hasProfile = segments.some(
    ({ marker, body }) => marker === MARKERS.profile && Buffer.from(body).includes("ICC_PROFILE"),
  );
  if (channels.length === 4 && hasProfile) throw commandLineOnly("a CMYK JPEG with a colour profile");

  // A browser does not say when a scan ends early. But only then do more bytes after it change the picture.
  const [picture, extended] = await Promise.all(
    [segments, segments.map(withFiller)].map((each) => decodeNatively(Buffer.concat(partsOf(each)))),
  );
  const [these, those] = [picture, extended].map(({ pixels }) => new Uint32Array(pixels.buffer));
  if (these.some((pixel, at) => pixel !== those[at])) throw damaged("not all of its pixels can be decoded");
  return picture;
}

function withFiller(segment: Segment): Segment {
  return segment.data
    ? { ...segment, data: Buffer.concat([segment.data, Uint8Array.from(FILLER)]) }
    : segment;
}
