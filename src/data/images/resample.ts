// Pillow's resize, to the bit: two antialiased passes with fixed-point weights, each rounded to bytes.
// A pretrained model loses accuracy on images that were reduced any other way.
import type { Box, ViewPreprocessing, Picture } from "../dataset.js";

export type Size = Pick<Picture, "width" | "height">;
type Interpolation = ViewPreprocessing["interpolation"];

const FRACTION_BITS = 22;
const HALF = 1 << (FRACTION_BITS - 1);

const FILTERS = {
  bilinear: { radius: 1, weight: (distance: number) => Math.max(0, 1 - distance) },
  bicubic: { radius: 2, weight: cubic },
};

/** Keys' cubic convolution with a = -0.5. */
function cubic(distance: number): number {
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * -0.5 : 0;
}

/** The run of source pixels, along one axis, that makes one output pixel. */
interface Taps {
  first: number;
  weights: Int32Array;
}

/** Resizes to `size` and returns the part in `window`, without computing the rest. */
export function resample(
  source: Picture,
  size: Size,
  interpolation: Interpolation,
  window: Box = { x: 0, y: 0, ...size },
): Picture {
  if (size.width === source.width && size.height === source.height) return crop(source, window);
  const across = tapsAlong(source.width, size.width, window.x, window.width, interpolation);
  const down = tapsAlong(source.height, size.height, window.y, window.height, interpolation);
  // Each pass rounds, so their order shows. Pillow 13 starts with the height when that sheds far more.
  if (source.height - size.height > Math.max(0, 2 * (source.width - size.width))) {
    return filterAcross(filterDown(source, down, 0), across, 0, down.length);
  }
  const [top, last] = [down[0].first, down[down.length - 1]];
  return filterDown(filterAcross(source, across, top, last.first + last.weights.length), down, top);
}

export function crop(source: Picture, { x, y, width, height }: Box): Picture {
  const pixels = new Uint8Array(width * height * 4);
  for (let row = 0; row < height; row++) {
    const start = ((y + row) * source.width + x) * 4;
    pixels.set(source.pixels.subarray(start, start + width * 4), row * width * 4);
  }
  return { width, height, pixels };
}

function tapsAlong(
  from: number,
  to: number,
  start: number,
  count: number,
  interpolation: Interpolation,
): Taps[] {
  const { radius, weight } = FILTERS[interpolation];
  const scale = from / to;
  const spread = Math.max(scale, 1);
  const taps: Taps[] = [];
  for (let index = start; index < start + count; index++) {
    const centre = (index + 0.5) * scale;
    const first = Math.max(0, Math.trunc(centre - radius * spread + 0.5));
    const end = Math.min(from, Math.trunc(centre + radius * spread + 0.5));
    const raw: number[] = [];
    for (let at = first; at < end; at++) raw.push(weight(Math.abs((at - centre + 0.5) * (1 / spread))));
    const total = raw.reduce((sum, value) => sum + value);
    const fixed = raw.map((value) =>
      Math.trunc((value / total) * 2 ** FRACTION_BITS + (value < 0 ? -0.5 : 0.5)),
    );
    taps.push({ first, weights: new Int32Array(fixed) });
  }
  return taps;
}

/** Filters the rows from `top` up to `bottom`. */
function filterAcross(source: Picture, across: Taps[], top: number, bottom: number): Picture {
  const pixels = new Uint8Array(across.length * (bottom - top) * 4);
  let target = 0;
  for (let y = top; y < bottom; y++) {
    for (const { first, weights } of across) {
      blend(source.pixels, (y * source.width + first) * 4, 4, weights, pixels, target);
      target += 4;
    }
  }
  return { width: across.length, height: bottom - top, pixels };
}

/** Filters the columns of a strip whose first row is row `top` of the whole image. */
function filterDown(strip: Picture, down: Taps[], top: number): Picture {
  const { width } = strip;
  const pixels = new Uint8Array(width * down.length * 4);
  let target = 0;
  for (const { first, weights } of down) {
    for (let x = 0; x < width; x++) {
      blend(strip.pixels, ((first - top) * width + x) * 4, width * 4, weights, pixels, target);
      target += 4;
    }
  }
  return { width, height: down.length, pixels };
}

/** Writes one pixel: the weighted sum of those that lie `stride` bytes apart from `start`. */
function blend(
  source: Uint8Array,
  start: number,
  stride: number,
  weights: Int32Array,
  output: Uint8Array,
  target: number,
): void {
  let red = HALF;
  let green = HALF;
  let blue = HALF;
  for (let tap = 0, at = start; tap < weights.length; tap++, at += stride) {
    const weight = weights[tap];
    red += source[at] * weight;
    green += source[at + 1] * weight;
    blue += source[at + 2] * weight;
  }
  output[target] = toByte(red);
  output[target + 1] = toByte(green);
  output[target + 2] = toByte(blue);
  output[target + 3] = 255;
}

function toByte(sum: number): number {
  return Math.min(255, Math.max(0, sum >> FRACTION_BITS));
}
