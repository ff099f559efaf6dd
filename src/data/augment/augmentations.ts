import type { Random } from "../../random.js";

/** Turns and scales about the centre, after any flips, and then shifts. */
interface Affine {
  kind: "affine";
  /** Anticlockwise. */
  degrees: number;
  scale: number;
  /** Right and down, as shares of the side. */
  shift: [x: number, y: number];
  flip: [x: boolean, y: boolean];
}

/** One change to a resized image. `blend` is the share of the result that is the picture of its edges. */
export type Augmentation =
  | Affine
  | { kind: "clahe"; clipLimit: number }
  | { kind: "sobel"; blend: number }
  | { kind: "canny"; blend: number; low: number; high: number }
  | { kind: "photometric"; hueDegrees: number; saturation: number; brightness: number }
  | { kind: "contrast"; gamma: number };

export type AugmentationKind = Augmentation["kind"];

export const AUGMENTATION_KINDS: readonly AugmentationKind[] = [
  "affine",
  "clahe",
  "sobel",
  "canny",
  "photometric",
  "contrast",
];

/** The cervical paper names the six kinds and gives no ranges, so these are our reading of it. */
export function drawAugmentation(kind: AugmentationKind, random: Random): Augmentation {
  switch (kind) {
    case "affine":
      return {
        kind,
        degrees: random.uniform(-20, 20),
        scale: random.uniform(0.8, 1.2),
        shift: [random.uniform(-0.1, 0.1), random.uniform(-0.1, 0.1)],
        flip: [random.uniform() < 0.5, random.uniform() < 0.5],
      };
    case "clahe":
      return { kind, clipLimit: random.uniform(2, 4) };
    case "sobel":
      return { kind, blend: random.uniform(0, 0.5) };
    case "canny": {
      const low = random.uniform(15, 30);
      return { kind, blend: random.uniform(0, 0.5), low, high: 2 * low };
    }
    case "photometric":
      return {
        kind,
        hueDegrees: random.uniform(-10, 10),
        saturation: random.uniform(0.8, 1.2),
        brightness: random.uniform(0.8, 1.2),
      };
    case "contrast":
      return { kind, gamma: random.uniform(0.7, 1.4) };
  }
}
