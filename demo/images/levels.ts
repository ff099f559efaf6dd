import type { BitDepth } from "../../src/data/dataset.js";
import { whiteOf } from "../../src/data/images/bit-depth.js";
import type { Decoded } from "../../src/data/images/prepare.js";

export type Still = Pick<Decoded, "picture" | "brightest">;

/** A file's 8-bit or 16-bit levels as RGBA bytes, with any alpha dropped. `brightest` is given for 16 bits only. */
export function eightBit(
  levels: Uint8Array | Uint16Array,
  { channels, grey, bitDepth }: { channels: number; grey: boolean; bitDepth?: BitDepth },
): { pixels: Uint8Array; brightest?: number } {
  const count = levels.length / channels;
  const [green, blue] = grey ? [0, 0] : [1, 2];
  const isDeep = levels.BYTES_PER_ELEMENT === 2;
  let brightest = 0;
  for (let at = 0; isDeep && at < levels.length; at += channels)
    brightest = Math.max(brightest, levels[at], levels[at + green], levels[at + blue]);

  const step = isDeep ? whiteOf(brightest, bitDepth) / 255 : 1;
  const pixels = new Uint8Array(4 * count).fill(255);
  for (let pixel = 0; pixel < count; pixel++) {
    const at = pixel * channels;
    pixels[4 * pixel] = Math.round(levels[at] / step);
    pixels[4 * pixel + 1] = Math.round(levels[at + green] / step);
    pixels[4 * pixel + 2] = Math.round(levels[at + blue] / step);
  }
  return { pixels, ...(isDeep && { brightest }) };
}
