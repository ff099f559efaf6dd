// Fits the statistics behind a model's out-of-distribution score. They are handed out with the model, so they must
// not tell which images they were fitted to. They are kept coarse, what they give away is measured by holding out
// each patient in turn, and if that is still too much the model goes without them.
import { distinct } from "../../collections.js";
import type { OutOfDistribution, Spread } from "../../models/stored.js";
import { groupCount, mean, patientCount } from "../cases.js";
import { fitWithoutStrays } from "./gaussian.js";
import { distancesFrom, kindOf, type Traits } from "./score.js";

export interface DescribedImage {
  traits: Traits;
  group: string;
}

/** The share of images like the model's own that is flagged. It leaves room under 5% for the error of the cut-off. */
const FALSE_ALARMS = 0.035;
/** With fewer, the statistics told their own images from others with an AUC of up to 0.69, on real cells. */
export const FEWEST_PATIENTS: number = 60;
/** 0.5 gives nothing away. The promise is 0.6, and this leaves room for the error of the measurement. */
const MOST_MEMBERSHIP_AUC = 0.59;
/** So many groups hide each other well enough for a layer to have these axes, along which its own images vary most. */
const LAYER_AXES = { count: 2, fewestGroups: 200 };
const FOLDS = 10;
/** How many scores of unseen images are kept, evenly spaced by rank, for judging a whole set. */
const USUAL_SCORES = 20;
/** A trait that never varied may still differ by this much. */
const LEAST_DEVIATION = { appearance: 0.03, features: 1e-3, scaled: 0.1 };

/** Nothing if the patients are too few, or too unlike each other, for each to be hidden among the others. */
export function fitOutOfDistribution(images: DescribedImage[]): OutOfDistribution | undefined {
  if (patientCount(images) < FEWEST_PATIENTS || groupCount(images) < 2) return undefined;
  const hasAxes = groupCount(images) >= LAYER_AXES.fewestGroups;
  const spreads = fitSpreads(images, hasAxes);
  const seen = images.map(({ traits }) => distancesFrom(spreads, traits));
  const unseen = distancesWhenHeldOut(images, hasAxes);
  const kinds = [...seen[0].keys()];
  // Each kind of evidence is measured against its own limit, so that one which varies widely does not drown the other.
  const limits = new Map(kinds.map((kind) => [kind, limitOf(unseen.map((each) => each.get(kind)!))]));
  const greatest = (distances: Map<string, number>, among: string[] = kinds): number =>
    Math.max(...among.map((kind) => distances.get(kind)! / limits.get(kind)!));
  // Whoever holds the model may go by the whole score, or by one kind of distance.
  const membershipAuc = Math.max(
    ...[kinds, ...kinds.map((kind) => [kind])].map((among) =>
      shareBelow(
        seen.map((each) => greatest(each, among)),
        unseen.map((each) => greatest(each, among)),
      ),
    ),
  );
  if (membershipAuc > MOST_MEMBERSHIP_AUC) return undefined;

  for (const [name, spread] of Object.entries(spreads)) spread.radius *= limits.get(kindOf(name))!;
  const scores = unseen.map((each) => greatest(each)).sort((a, b) => a - b);
  const cutOff = limitOf(scores);
  const usual = Array.from({ length: USUAL_SCORES }, (_, at) =>
    toDigits(scores[Math.floor(((at + 0.5) / USUAL_SCORES) * scores.length)] / cutOff, 3),
  );
  return {
    spreads,
    cutOff,
    falseAlarms: FALSE_ALARMS,
    usual: { scores: usual, groups: groupCount(images) },
    membershipAuc: toDigits(membershipAuc, 2),
  };
}

/** A new value is as likely to fall in any of the gaps that these leave, which is conformal prediction. */
function limitOf(values: number[]): number {
  const rank = Math.ceil((1 - FALSE_ALARMS) * (values.length + 1));
  return toDigits(values.toSorted((a, b) => a - b)[rank - 1], 3, Math.ceil);
}

/** The features that the head reads are left out: they notice little, and they differ most for images trained on. */
function fitSpreads(images: DescribedImage[], hasAxes: boolean): Record<string, Spread> {
  const names = Object.keys(images[0].traits).filter((name) => name !== "features");
  const spreadOf = (name: string): Spread => {
    const points = images.map(({ traits }) => traits[name]);
    const gaussian =
      name === "appearance"
        ? fitWithoutStrays(points, LEAST_DEVIATION.appearance)
        : (hasAxes ? gaussianWithAxes : coarseGaussian)(points);
    return { ...gaussian, radius: Math.sqrt(points[0].length) };
  };
  return Object.fromEntries(names.map((name) => [name, spreadOf(name)]));
}

/**
 * Takes each channel on its own, since a covariance of so many would hold single images. A channel's deviation is rounded to a power of √2, and its mean to a whole number of those.
 * One image among n moves a mean by about 1/n of a deviation, so the rounding nearly always hides it.
 */
function coarseGaussian(points: number[][]): Omit<Spread, "radius"> {
  const centre = points[0].map((_, at) => mean(points.map((point) => point[at])));
  const variances = centre.map((middle, at) => mean(points.map((point) => (point[at] - middle) ** 2)));
  // A channel that hardly varies would otherwise outweigh all the others.
  const floor = 0.05 * mean(variances) + LEAST_DEVIATION.features ** 2;
  const scales = variances.map((variance) =>
    toDigits(Math.SQRT2 ** Math.round(Math.log2(variance + floor)), 3),
  );
  return {
    scales,
    // Adding zero turns a negative zero, which text does not keep, into a plain one.
    mean: centre.map((middle, at) => Math.round(middle / scales[at]) + 0),
    axes: [],
    variances: [],
    otherVariance: 1,
  };
}

function gaussianWithAxes(points: number[][]): Omit<Spread, "radius"> {
  const { scales } = coarseGaussian(points);
  const scaled = points.map((point) => point.map((value, at) => value / scales![at]));
  return { scales, ...fitWithoutStrays(scaled, LEAST_DEVIATION.scaled, LAYER_AXES.count) };
}

/** Each image's distances from spreads that were fitted without its group. */
function distancesWhenHeldOut(images: DescribedImage[], hasAxes: boolean): Map<string, number>[] {
  const foldOf = new Map(distinct(images.map(({ group }) => group)).map((group, at) => [group, at % FOLDS]));
  const spreads = distinct(foldOf.values()).map((fold) =>
    fitSpreads(
      images.filter(({ group }) => foldOf.get(group) !== fold),
      hasAxes,
    ),
  );
  return images.map(({ traits, group }) => distancesFrom(spreads[foldOf.get(group)!], traits));
}

/** The chance that one of `lower` is below one of `higher`, a tie counting half: the AUC between them. */
export function shareBelow(lower: number[], higher: number[]): number {
  return mean(higher.map((high) => mean(lower.map((low) => (1 + Math.sign(high - low)) / 2))));
}

function toDigits(value: number, digits: number, round: (value: number) => number = Math.round): number {
  const unit = 10 ** (Math.floor(Math.log10(value)) + 1 - digits);
  return Number((round(value / unit) * unit).toPrecision(digits));
}
