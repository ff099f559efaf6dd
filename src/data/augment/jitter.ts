// What differs between laboratories and cameras, drawn afresh for each image in each epoch.
import type { Random } from "../../random.js";

export const JITTER_KINDS = ["orientation", "colour", "stain", "focus", "defocus", "exposure"] as const;

export type JitterKind = (typeof JITTER_KINDS)[number];

/** A horizontal flip or none, and then quarter turns, anticlockwise. */
export interface Orientation {
  flip: boolean;
  turns?: number;
}

/** All that a square has. The first two keep up and down, and the first four keep rows as rows. */
export const ORIENTATIONS: readonly Orientation[] = [0, 2, 1, 3].flatMap((turns) =>
  [false, true].map((flip) => ({ flip, turns })),
);

/** Changes to a resized image's pixels. */
export interface Jitter {
  hueDegrees: number;
  saturation: number;
  /** The deviation of a Gaussian blur, as a share of the image's side. */
  blur: number;
  /** How much of what the blur took is put back: less than 1 softens, and more sharpens. */
  detail: number;
  gamma: number;
}

export const NO_JITTER: Jitter = { hueDegrees: 0, saturation: 1, blur: 0, detail: 1, gamma: 1 };

export const JITTER_RANGES = {
  hueDegrees: [-180, 180],
  saturation: [0.3, 1.5],
  blur: [0.5 / 112, 2.5 / 112],
  /** `defocus` is `focus` with this in place of `blur`. */
  wideBlur: [0.5 / 112, 4 / 112],
  detail: [0, 3],
  logGamma: [-0.5, 0.5],
} satisfies Record<string, [number, number]>;

export function changesPixels(kinds: readonly JitterKind[]): boolean {
  return kinds.some((kind) => kind !== "orientation");
}

/** Every setting is drawn, so that leaving one kind out does not change the others. */
export function drawJitter(kinds: readonly JitterKind[], random: Random): Jitter {
  const draw = (setting: keyof typeof JITTER_RANGES): number => random.uniform(...JITTER_RANGES[setting]);
  const colour = { hueDegrees: draw("hueDegrees"), saturation: draw("saturation") };
  // `stain` is `colour` with small turns of the hue commoner than large ones, so that a model still learns from hue.
  const isStain = kinds.includes("stain");
  if (isStain) colour.hueDegrees *= Math.abs(colour.hueDegrees) / 180;
  const isWide = kinds.includes("defocus");
  const focus = { blur: draw(isWide ? "wideBlur" : "blur"), detail: draw("detail") };
  const exposure = { gamma: Math.exp(draw("logGamma")) };
  return {
    ...NO_JITTER,
    ...((isStain || kinds.includes("colour")) && colour),
    ...((isWide || kinds.includes("focus")) && focus),
    ...(kinds.includes("exposure") && exposure),
  };
}

export function drawOrientation(random: Random): Orientation {
  return ORIENTATIONS[random.below(ORIENTATIONS.length)];
}
