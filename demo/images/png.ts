// Not the browser's decoder, which cuts 16 bits short and loses the colours under transparent pixels.
import { PNG } from "pngjs";
import type { BitDepth } from "../../src/data/dataset.js";
import { damaged, refuseIfHuge } from "../../src/data/images/refusals.js";
import { eightBit, type Still } from "./levels.js";
import { orientationIn, upright } from "./orientation.js";

const SIGNATURE_BYTES = 8;
/** Leaving out `tRNS` keeps pngjs from blanking the colour that it marks as transparent. */
const PIXEL_CHUNKS = ["IHDR", "PLTE", "IDAT", "IEND"];

export function decodePng(bytes: Buffer, bitDepth?: BitDepth): Still {
  const kept = [bytes.subarray(0, SIGNATURE_BYTES)];
  let [orientation, isDeep] = [1, false];
  for (let at = SIGNATURE_BYTES, type = ""; type !== "IEND";) {
    // A chunk is its data's length, its type, the data and a checksum.
    const end = at + 12 + (at + 4 <= bytes.length ? bytes.readUInt32BE(at) : 0);
    if (end > bytes.length) throw damaged("it is cut short");
    type = bytes.toString("latin1", at + 4, at + 8);
    const data = bytes.subarray(at + 8, end - 4);
    if (type === "IHDR") refuseIfHuge(data.readUInt32BE(0), data.readUInt32BE(4));
    if (type === "IHDR") isDeep = data[8] === 16;
    if (type === "eXIf") orientation = orientationIn(data);
    if (PIXEL_CHUNKS.includes(type)) kept.push(bytes.subarray(at, end));
    at = end;
  }

  const { width, height, data } = PNG.sync.read(Buffer.concat(kept), { skipRescale: isDeep });
  const { pixels, brightest } = eightBit(data, { channels: 4, grey: false, bitDepth });
  return { picture: upright({ width, height, pixels }, orientation), brightest };
}
