import type { Box, ViewPreprocessing, Picture } from "../data/dataset.js";
import type { HeatMap } from "./heat-maps.js";

/** From cold to hot. Lightness only rises, so the order survives grey print and colour blindness. */
export const HEAT_COLOURS: number[][] = [
  [10, 10, 90],
  [20, 90, 170],
  [20, 170, 150],
  [150, 220, 60],
  [255, 250, 60],
];
const OPACITY = 0.55;
const UNSEEN_BRIGHTNESS = 0.45;

/**
 * A copy of the original picture, with the map over the part that the network saw, and the rest in dim grey.
 * The colours run from the map's lowest value to its highest. Give the `box`, if the view was cut from one.
 */
export function drawHeatMap(
  picture: Picture,
  map: HeatMap,
  preprocessing: ViewPreprocessing,
  box?: Box,
): Picture {
  const { width, height } = picture;
  const seen = regionSeen(box ?? { x: 0, y: 0, width, height }, preprocessing);
  const heatAt = interpolate(map.values);
  const pixels = new Uint8ClampedArray(picture.pixels);
  for (let y = 0, at = 0; y < height; y++) {
    const down = (y + 0.5 - seen.y) / (seen.height * map.extent);
    for (let x = 0; x < width; x++, at += 4) {
      const across = (x + 0.5 - seen.x) / (seen.width * map.extent);
      if (across >= 0 && across <= 1 && down >= 0 && down <= 1) tint(pixels, at, heatAt(across, down));
      else dim(pixels, at);
    }
  }
  return { width, height, pixels: new Uint8Array(pixels.buffer) };
}

/** Whether some picture and some map would be drawn so. It looks at a few thousand pixels, spread evenly. */
export function couldBeHeatMap({ pixels }: Picture): boolean {
  const tintsOfBlack = Array.from({ length: 129 }, (_, step) => {
    const pixel = new Uint8ClampedArray(3);
    tint(pixel, 0, step / 128);
    return pixel;
  });
  // The picture's own share is added to a tint. The slack covers rounding, and the gaps between those steps.
  const [own, slack] = [255 * (1 - OPACITY), 3];
  const stride = 4 * Math.ceil(pixels.length / 4 / 4093);
  let isTinted = false;
  for (let at = 0; at < pixels.length; at += stride) {
    const colour = pixels.subarray(at, at + 3);
    if (colour.every((value) => value === colour[0] && value <= Math.ceil(255 * UNSEEN_BRIGHTNESS))) continue;
    isTinted = tintsOfBlack.some((least) =>
      colour.every((value, channel) => Math.abs(value - least[channel] - own / 2) <= own / 2 + slack),
    );
    if (!isTinted) return false;
  }
  return isTinted;
}

/** Whether a map marks no cell above another, as a Grad-CAM does when nothing speaks for its class. */
export function isFlat({ values }: HeatMap): boolean {
  return values.every((value) => value === values[0]);
}

/** The part of a box that its `evaluationView` shows, in the picture's own pixels, unrounded. */
export function regionSeen({ x, y, width, height }: Box, preprocessing: ViewPreprocessing): Box {
  const { imageSize, cropFraction, cropMode, cropRounding } = preprocessing;
  const side = Math.floor(imageSize / cropFraction);
  const span = (length: number): [start: number, length: number] => {
    const resized = cropMode === "squash" ? side : Math.floor((side * length) / Math.min(width, height));
    const margin = resized - imageSize;
    const start = margin % 2 === 0 || cropRounding === "down" ? margin >> 1 : 2 * Math.round(margin / 4);
    return [(start * length) / resized, (imageSize * length) / resized];
  };
  const [[left, across], [top, down]] = [span(width), span(height)];
  return { x: x + left, y: y + top, width: across, height: down };
}

/** Bilinear between the cells' centres, with positions and heat all from 0 to 1. */
function interpolate(values: Float32Array): (across: number, down: number) => number {
  const side = Math.sqrt(values.length);
  const lowest = values.reduce((a, b) => Math.min(a, b));
  const range = values.reduce((a, b) => Math.max(a, b)) - lowest || 1;
  const inCells = (position: number): number => Math.min(side - 1, Math.max(0, position * side - 0.5));
  const along = (row: number, x: number): number =>
    between(values[row * side + Math.floor(x)], values[row * side + Math.ceil(x)], x % 1);
  return (across, down) => {
    const [x, y] = [inCells(across), inCells(down)];
    return (between(along(Math.floor(y), x), along(Math.ceil(y), x), y % 1) - lowest) / range;
  };
}

/** Makes a pixel dim grey, for what the network did not see. */
export function dim(pixels: Uint8ClampedArray, at: number): void {
  pixels.fill((UNSEEN_BRIGHTNESS * (pixels[at] + pixels[at + 1] + pixels[at + 2])) / 3, at, at + 3);
}

export function tint(pixels: Uint8ClampedArray, at: number, heat: number): void {
  const step = Math.min(1, Math.max(0, heat)) * (HEAT_COLOURS.length - 1);
  const [colder, hotter] = [HEAT_COLOURS[Math.floor(step)], HEAT_COLOURS[Math.ceil(step)]];
  for (let channel = 0; channel < 3; channel++) {
    const colour = between(colder[channel], hotter[channel], step % 1);
    pixels[at + channel] = between(pixels[at + channel], colour, OPACITY);
  }
}

function between(from: number, to: number, share: number): number {
  return from + share * (to - from);
}
