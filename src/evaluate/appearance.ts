// How a picture looks, in nine numbers. They notice what a network has learnt to ignore, or has never met.
import type { Picture } from "../data/dataset.js";
import { mean } from "./cases.js";

/** Its mean colour, the spread of its brightness and of its hues, its fine and coarse detail, and how much is flat. */
export function appearanceOf(picture: Picture): number[] {
  const [red, green, blue] = [0, 1, 2].map((channel) => channelOf(picture, channel));
  const grey = red.map((_, at) => (red[at] + green[at] + blue[at]) / 3);
  const hues = [red.map((level, at) => level - green[at]), green.map((level, at) => level - blue[at])];
  const steps = [1, Math.max(2, picture.width >> 4)].map((gap) => meanStep(grey, picture.width, gap));
  // Scaled so that a difference of 1 is a large one in each.
  return [
    ...[red, green, blue].map((levels) => mean(levels) / 64),
    ...[...[grey, ...hues].map(deviationOf), ...steps].map(Math.log1p),
    4 * flatShare(grey, picture.width),
  ];
}

function channelOf({ width, height, pixels }: Picture, channel: number): number[] {
  return Array.from({ length: width * height }, (_, at) => pixels[4 * at + channel]);
}

function deviationOf(values: number[]): number {
  const centre = mean(values);
  return Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
}

/** The mean difference between pixels that are `gap` apart, across and down. */
function meanStep(grey: number[], width: number, gap: number): number {
  return meanOverCorners(grey, width, gap, (across, down) => (Math.abs(across) + Math.abs(down)) / 2);
}

/** Of the pixels, those that equal both neighbours: most of a drawing's, and few of a photograph's. */
function flatShare(grey: number[], width: number): number {
  return meanOverCorners(grey, width, 1, (across, down) => Number(across === 0 && down === 0));
}

/** `measure` gets each pixel's differences from those `gap` to its right and below it. */
function meanOverCorners(
  grey: number[],
  width: number,
  gap: number,
  measure: (across: number, down: number) => number,
): number {
  let [total, count] = [0, 0];
  for (let at = 0; at + gap * width < grey.length; at++) {
    if ((at % width) + gap >= width) continue;
    total += measure(grey[at + gap] - grey[at], grey[at + gap * width] - grey[at]);
    count++;
  }
  return total / Math.max(count, 1);
}
