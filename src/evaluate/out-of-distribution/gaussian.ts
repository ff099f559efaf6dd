// A Gaussian of many dimensions from few points: its principal axes, and one variance for all other directions.
import type { Gaussian } from "../../models/stored.js";
import { Random } from "../../random.js";
import { mean, sum } from "../cases.js";

const MOST_AXES = 32;
/** With fewer, an axis would describe single images and not the set. */
const POINTS_PER_AXIS = 8;
/** The points' leverages add up to the number of axes. One that has an axis to itself has a leverage near 1. */
const MOST_LEVERAGE = 0.5;
const ITERATIONS = 20;
/** Short to store, and enough while the least deviation is a thousandth of the values or more. */
const DIGITS = 5;

/**
 * A stray point would get an axis to itself, from which it could be read back and along which others like it would
 * seem usual. Such points are left out.
 */
export function fitWithoutStrays(points: number[][], leastDeviation: number, mostAxes?: number): Gaussian {
  const gaussian = fitGaussian(points, leastDeviation, mostAxes);
  const kept = points.filter((point) => partsOf(gaussian, point).alongAxes / points.length <= MOST_LEVERAGE);
  return kept.length < points.length ? fitWithoutStrays(kept, leastDeviation, mostAxes) : gaussian;
}

/** `leastDeviation` is added in every direction, so that a value which never varied may still differ by rounding. */
export function fitGaussian(
  points: number[][],
  leastDeviation: number,
  mostAxes: number = MOST_AXES,
): Gaussian {
  const [width, floor] = [points[0].length, leastDeviation ** 2];
  const centre = points[0].map((_, at) => mean(points.map((point) => point[at])));
  const centred = points.map((point) => addScaled([...point], centre, -1));
  const count = Math.min(mostAxes, width, Math.floor(points.length / POINTS_PER_AXIS));
  const axes = principalAxes(centred, count, floor);
  const along = axes.map((axis) => mean(centred.map((point) => dot(point, axis) ** 2)));
  const rest = mean(centred.map((point) => dot(point, point))) - sum(along);
  return {
    mean: centre.map(rounded),
    axes: axes.map((axis) => axis.map(rounded)),
    variances: along.map((variance) => rounded(variance + floor)),
    otherVariance: rounded(Math.max(rest, 0) / Math.max(width - count, 1) + floor),
  };
}

/** Mahalanobis's distance from the mean. */
export function distanceFrom(gaussian: Gaussian, point: number[]): number {
  const { alongAxes, elsewhere } = partsOf(gaussian, point);
  return Math.sqrt(alongAxes + elsewhere);
}

/** The two parts of that distance's square. */
function partsOf(
  { mean, axes, variances, otherVariance }: Gaussian,
  point: number[],
): { alongAxes: number; elsewhere: number } {
  const rest = addScaled([...point], mean, -1);
  const along = axes.map((axis, at) => takeOut(rest, axis) ** 2 / variances[at]);
  return { alongAxes: sum(along), elsewhere: dot(rest, rest) / otherVariance };
}

/** A vector of zeros stays one. */
export function toUnitLength(vector: number[]): number[] {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((value) => value / length);
}

/** Orthogonal iteration, which never forms the covariance. The floor keeps an axis with no variance from vanishing. */
function principalAxes(centred: number[][], count: number, floor: number): number[][] {
  const random = new Random("principal axes");
  const axes = Array.from({ length: count }, () => centred[0].map(() => random.normal()));
  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    for (const [at, axis] of axes.entries()) {
      const next = axis.map((value) => floor * value);
      for (const point of centred) addScaled(next, point, dot(point, axis) / centred.length);
      for (const earlier of axes.slice(0, at)) takeOut(next, earlier);
      axes[at] = toUnitLength(next);
    }
  }
  return axes;
}

/** Removes the part of `vector` that lies along a unit `axis`, and gives its length. */
function takeOut(vector: number[], axis: number[]): number {
  const length = dot(vector, axis);
  addScaled(vector, axis, -length);
  return length;
}

/** Changes `target`. */
function addScaled(target: number[], vector: number[], factor: number): number[] {
  for (let at = 0; at < target.length; at++) target[at] += factor * vector[at];
  return target;
}

function dot(a: number[], b: number[]): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += a[at] * b[at];
  return total;
}

/** Adding zero turns a negative zero, which text does not keep, into a plain one. */
function rounded(value: number): number {
  return Number(value.toPrecision(DIGITS)) + 0;
}
