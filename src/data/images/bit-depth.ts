// Cameras and scanners often keep 12-bit or 8-bit values in a 16-bit file.
import { InputError, option } from "../../errors.js";
import { counted, someOf } from "../../phrases.js";
import type { BitDepth, ImageSource } from "../dataset.js";
import type { ImageCache } from "./image-cache.js";

/** Values that leave this many bits unused reach a quarter of white at most. */
const UNUSED_BITS = 2;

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

/**
 * Loads the images, with all 16-bit files at the one depth that holds the brightest of them, so that a dim picture
 * stays dimmer than a bright one. Sensors have an even number of bits, and a later file may use them all.
 */
export async function loadAtCommonDepth(
  sources: ImageSource[],
  images: ImageCache,
): Promise<{ bitDepth?: number; problems: string[] }> {
  // Most files need as many bits as the brightest does, and are then decoded only once.
  for (const source of sources) source.bitDepth = "auto";
  await images.load(sources);
  for (const source of sources) delete source.bitDepth;
  const deep = sources.flatMap((source) => {
    const brightest = images.factsOf(source)?.brightest;
    return brightest === undefined ? [] : { source, bits: bitsFor(brightest) };
  });
  if (deep.length === 0) return { problems: [] };
  const bitDepth = deep.reduce((most, { bits }) => Math.max(most, bits + (bits % 2)), 0);
  for (const { source } of deep) source.bitDepth = bitDepth;
  await images.load(deep.filter(({ bits }) => bits !== bitDepth).map(({ source }) => source));

  const bright = deep.filter(({ bits }) => bits > 12).map(({ source }) => source.path);
  if (bitDepth < 16 || bright.length >= deep.length / 2) return { bitDepth, problems: [] };
  const problem =
    `${deep.length - bright.length} of ${counted(deep.length, "16-bit image")} use 12 bits or fewer, and would be nearly black ` +
    `beside ${someOf(bright)}. Give the same command again with one of:` +
    `\n    ${option("bitDepth", "auto")}  if the files were saved at different depths` +
    `\n    ${option("bitDepth", 16)}  if they really are that dark`;
  return { bitDepth, problems: [problem] };
}

/** Collects the 16-bit images that were read at one depth, to tell of those that come out nearly black. */
export class DarkImages {
  private readonly dark = new Set<string>();
  private mostBits = 0;

  constructor(private readonly depth: number = 16) {}

  add(path: string, brightest: number | undefined): void {
    if (brightest === undefined) return;
    this.mostBits = Math.max(this.mostBits, bitsFor(brightest));
    if (bitsFor(brightest) <= this.depth - UNUSED_BITS) this.dark.add(path);
  }

  warnings(): string[] {
    if (this.dark.size === 0) return [];
    const depth = this.mostBits <= this.depth - UNUSED_BITS ? this.mostBits : "auto";
    return [
      `${counted(this.dark.size, "16-bit image")} came out nearly black, with values far below ${2 ** this.depth - 1}: ` +
        `${someOf([...this.dark])}. To use their range, read them with ${option("bitDepth", depth)}.`,
    ];
  }

  /** For a depth that is a model's and not the user's choice. A whole set that is so dark was saved in another way. */
  problems(): string[] {
    if (this.dark.size === 0 || this.mostBits >= this.depth - UNUSED_BITS) return [];
    return [
      `The model learnt from ${this.depth}-bit images, and these use only ${this.mostBits} bits, so they would be nearly black. ` +
        "Give the same command again with one of:" +
        `\n    ${option("bitDepth", this.mostBits + (this.mostBits % 2))}  if they were saved at another depth` +
        `\n    ${option("bitDepth", this.depth)}  if they really are that dark`,
    ];
  }
}
