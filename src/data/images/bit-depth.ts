// Cameras and scanners often keep 12-bit or 8-bit values in a 16-bit file.
import { InputError, option } from "../../errors.js";
import { counted, someOf } from "../../phrases.js";
import type { BitDepth } from "../dataset.js";

/** Values of this many bits reach a quarter of white at most. */
const DARK_BITS = 14;

function bitsFor(brightest: number): number {
  return Math.max(8, 32 - Math.clz32(brightest));
}

/** The value that stands for white in a 16-bit file. A brighter one is refused, never clipped. */
export function whiteOf(brightest: number, bitDepth: BitDepth = 16): number {
  const white = 2 ** (bitDepth === "auto" ? bitsFor(brightest) : bitDepth) - 1;
  if (brightest <= white) return white;
  throw new InputError(
    `has values up to ${brightest}, more than ${option("bitDepth", bitDepth)} holds. ` +
      `Use ${option("bitDepth", bitsFor(brightest))}, or ${option("bitDepth", "auto")} if the files differ.`,
  );
}

/** Collects the 16-bit images that were read at their full range, to warn of those that come out nearly black. */
export class DarkImages {
  private readonly dark = new Set<string>();
  private mostBits = 0;

  add(path: string, brightest: number | undefined): void {
    if (brightest === undefined) return;
    this.mostBits = Math.max(this.mostBits, bitsFor(brightest));
    if (bitsFor(brightest) <= DARK_BITS) this.dark.add(path);
  }

  warnings(): string[] {
    if (this.dark.size === 0) return [];
    const depth = this.mostBits <= DARK_BITS ? this.mostBits : "auto";
    return [
      `${counted(this.dark.size, "16-bit image")} came out nearly black, with values far below 65535: ` +
        `${someOf([...this.dark])}. To use their range, read them with ${option("bitDepth", depth)}.`,
    ];
  }
}
