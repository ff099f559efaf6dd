import type { Picture } from "../../src/data/dataset.js";
import { damaged, refuseIfHuge, unsupported } from "../../src/data/images/refusals.js";
import { commandLineOnly, decodeNatively } from "./native.js";
import { orientationIn, upright } from "./orientation.js";

const HEADER_BYTES = 12;
const SIDE_MASK = 0x3fff;

export async function decodeWebp(original: Buffer): Promise<Picture> {
  const bytes = Buffer.from(original);
  const length = 8 + bytes.readUInt32LE(4);
  if (length > bytes.length) throw damaged("it is cut short");
  let orientation = 1;
  for (let at = HEADER_BYTES; at + 8 <= length;) {
    const type = bytes.toString("latin1", at, at + 4);
    const data = bytes.subarray(at + 8, at + 8 + bytes.readUInt32LE(at + 4));
    if (type === "ANIM") throw unsupported("a series of frames");
    if (type === "VP8 ") refuseIfHuge(data.readUInt16LE(6) & SIDE_MASK, data.readUInt16LE(8) & SIDE_MASK);
    if (type === "VP8L") {
      const sides = data.readUInt32LE(1);
      refuseIfHuge(1 + (sides & SIDE_MASK), 1 + ((sides >> 14) & SIDE_MASK));
    }
    if (type === "EXIF") {
      orientation = orientationIn(data);
      // Browsers differ on whether to obey it, so none is shown it.
      data.fill(0);
    }
    at += 8 + data.length + (data.length % 2);
  }

  const picture = await decodeNatively(bytes);
  if (picture.pixels.some((level, at) => at % 4 === 3 && level < 255))
    throw commandLineOnly("a WebP with transparent pixels");
  return upright(picture, orientation);
}
