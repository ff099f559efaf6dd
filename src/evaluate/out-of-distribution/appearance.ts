// How a picture looks, in nine numbers. They notice what a network has learnt to ignore, or has never met.
// This runs on the host for every image that is predicted, so it keeps sums in plain loops.
import type { Picture } from "../../data/dataset.js";

/** Its mean colour, the spread of its brightness and of its hues, its fine and coarse detail, and how much is flat. */
export function appearanceOf(picture: Picture): number[] {
  const colours = [momentsOf(picture, 1, 0, 0), momentsOf(picture, 0, 1, 0), momentsOf(picture, 0, 0, 1)];
  const grey = momentsOf(picture, 1 / 3, 1 / 3, 1 / 3);
  const hues = [momentsOf(picture, 1, -1, 0), momentsOf(picture, 0, 1, -1)];
  const [fine, coarse] = [1, Math.max(2, picture.width >> 4)].map((gap) => detailOf(picture, gap));
  // Scaled so that a difference of 1 is a large one in each.
  return [
    ...colours.map(({ mean }) => mean / 64),
    ...[grey, ...hues].map(({ deviation }) => Math.log1p(deviation)),
    ...[fine, coarse].map(({ step }) => Math.log1p(step)),
    4 * fine.flat,
  ];
}

/** Of a weighted sum of each pixel's channels. */
function momentsOf(
  { width, height, pixels }: Picture,
  red: number,
  green: number,
  blue: number,
): { mean: number; deviation: number } {
  const count = width * height;
  let [total, squares] = [0, 0];
  for (let at = 0; at < 4 * count; at += 4) {
    const level = red * pixels[at] + green * pixels[at + 1] + blue * pixels[at + 2];
    total += level;
    squares += level * level;
  }
  const mean = total / count;
  return { mean, deviation: Math.sqrt(Math.max(squares / count - mean ** 2, 0)) };
}

/**
 * Compares each pixel's grey with those `gap` to its right and below it. `step` is the mean difference, and `flat`
 * the share that equal both: most of a drawing's pixels, and few of a photograph's.
 */
function detailOf({ width, height, pixels }: Picture, gap: number): { step: number; flat: number } {
  const sumAt = (at: number): number => pixels[4 * at] + pixels[4 * at + 1] + pixels[4 * at + 2];
  let [total, flat, count] = [0, 0, 0];
  for (let y = 0; y + gap < height; y++) {
    for (let x = 0; x + gap < width; x++) {
      const at = y * width + x;
      const here = sumAt(at);
      const differences = Math.abs(sumAt(at + gap) - here) + Math.abs(sumAt(at + gap * width) - here);
      total += differences / (2 * 3);
      if (differences === 0) flat++;
      count++;
    }
  }
  return { step: total / Math.max(count, 1), flat: flat / Math.max(count, 1) };
}
