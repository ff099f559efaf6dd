// Whether an image is like those that a model learnt from. docs/predicting.md gives the method and what it catches.
import type { Picture } from "../data/dataset.js";
import type { Likeness, Spread } from "../models/stored.js";
import { appearanceOf } from "./appearance.js";
import { distanceFrom, fitWithoutStrays, toUnitLength } from "./gaussian.js";

/** The share of images like the model's own that may be flagged. */
const FALSE_ALARMS = 0.05;
/** Of fewer held-out images, even the furthest would flag over one in ten. Of fewer trained on, the mean is too near each. */
export const FEWEST_IMAGES: number = 9;

/** The two ways in which images are compared. */
export interface Traits {
  features: number[];
  appearance: number[];
}

/** Only the features' direction counts: a blank image's are short, and so lie near the mean of any set. */
export function traitsOf(view: Picture, features: number[]): Traits {
  return { features: toUnitLength(features), appearance: appearanceOf(view) };
}

/** Describes the images that were trained on, and takes the cut-off from ones that were not. */
export function fitLikeness(trained: Traits[], heldOut: Traits[]): Likeness {
  const spreadOf = (kind: keyof Traits, leastDeviation: number): Spread => {
    const points = trained.map((traits) => traits[kind]);
    const { gaussian, kept } = fitWithoutStrays(points, leastDeviation);
    return { ...gaussian, radius: limitOf(kept.map((point) => distanceFrom(gaussian, point))) };
  };
  const spreads = { features: spreadOf("features", 1e-3), appearance: spreadOf("appearance", 0.03) };
  const cutOff = limitOf(heldOut.map((traits) => unlikenessOf({ ...spreads, cutOff: 1 }, traits)));
  return { cutOff, falseAlarms: 1 - rankOfLimit(heldOut.length) / (heldOut.length + 1), ...spreads };
}

/** The greater of an image's two distances, as a multiple of the cut-off. Above 1, it is unlike. */
export function unlikenessOf(likeness: Omit<Likeness, "falseAlarms">, traits: Traits): number {
  const distances = (["features", "appearance"] as const).map(
    (kind) => distanceFrom(likeness[kind], traits[kind]) / likeness[kind].radius,
  );
  return Math.max(...distances) / likeness.cutOff;
}

/** A new value is as likely to fall in any of the gaps that `count` values leave, which is conformal prediction. */
function rankOfLimit(count: number): number {
  return Math.min(count, Math.ceil((1 - FALSE_ALARMS) * (count + 1)));
}

/** Never zero, which it would be for images that are all the same. */
function limitOf(distances: number[]): number {
  return Math.max(distances.toSorted((a, b) => a - b)[rankOfLimit(distances.length) - 1], 1e-3);
}
