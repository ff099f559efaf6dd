// A value for each tile of a slide, drawn over its overview and written as GeoJSON.
import type { Box, Picture } from "../data/dataset.js";
import type { Size } from "../data/images/resample.js";
import type { StoredModel } from "../models/stored.js";
import { dim, tint } from "./heat-map-overlay.js";

/** What is known of each tile, by name. Each list is in the tiles' order. */
export type Measurements = Record<string, ArrayLike<number>>;

/**
 * A copy of the overview with each tile tinted by its heat, from 0 to 1, and the rest in dim grey. `slide` is the
 * size at level 0. A tile covers at least one pixel, and where several share a pixel the hottest shows.
 */
export function drawTiles(overview: Picture, slide: Size, tiles: Box[], heats: ArrayLike<number>): Picture {
  const { width, height } = overview;
  const hottest = new Float32Array(width * height).fill(-1);
  for (const [index, box] of tiles.entries()) {
    const { left, right, top, bottom } = placeOn(overview, slide, box);
    for (let y = top; y < bottom; y++) {
      for (let at = y * width + left; at < y * width + right; at++)
        hottest[at] = Math.max(hottest[at], heats[index]);
    }
  }
  const pixels = new Uint8ClampedArray(overview.pixels);
  hottest.forEach((heat, at) => (heat < 0 ? dim(pixels, 4 * at) : tint(pixels, 4 * at, heat)));
  return { width, height, pixels: new Uint8Array(pixels.buffer) };
}

/** A copy of the overview in which the tiles keep their colours, and all that was left out is darkened. */
export function drawChosen(overview: Picture, slide: Size, tiles: Box[]): Picture {
  const pixels = overview.pixels.map((value, at) => (at % 4 === 3 ? value : 0.6 * value));
  for (const box of tiles) {
    const { left, right, top, bottom } = placeOn(overview, slide, box);
    for (let y = top; y < bottom; y++) {
      const [start, end] = [left, right].map((x) => 4 * (y * overview.width + x));
      pixels.set(overview.pixels.subarray(start, end), start);
    }
  }
  return { ...overview, pixels };
}

/** Each edge is scaled by itself and along its own axis, so that no rounding adds up towards the far corner. */
function placeOn(overview: Size, slide: Size, box: Box): Record<"left" | "right" | "top" | "bottom", number> {
  const span = (start: number, side: keyof Size): [number, number] => {
    const scaled = (edge: number): number => Math.round((edge * overview[side]) / slide[side]);
    const first = Math.min(overview[side] - 1, scaled(start));
    return [first, Math.min(overview[side], Math.max(first + 1, scaled(start + box[side])))];
  };
  const [[left, right], [top, bottom]] = [span(box.x, "width"), span(box.y, "height")];
  return { left, right, top, bottom };
}

/** Evidence for a class, as a share of the strongest either way. So where all speaks against it, all is cold. */
export function heatsOf(evidence: ArrayLike<number>): Float32Array {
  const all = Float32Array.from(evidence);
  const strongest = all.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  return all.map((value) => Math.max(0, value) / strongest);
}

const NO_FINDING = /^(no[nt]?|normal|benign|healthy|neg(ative)?|control|reactive|nilm|0)\b/i;

/**
 * The class that a model's maps show on every slide, so that warm means the same on each: its positive class, or of two
 * the one that names a finding. A map of the likeliest class would show a small lesion as the one cold place.
 */
export function classToMap({
  classes,
  decision,
}: Pick<StoredModel, "classes" | "decision">): number | undefined {
  if (decision?.positive !== undefined) return classes.indexOf(decision.positive);
  if (classes.length !== 2) return undefined;
  return NO_FINDING.test(classes[1].replaceAll("_", " ")) ? 0 : 1;
}

export const GEOJSON_START: string = '{"type":"FeatureCollection","generator":"lumengrad","features":[\n';

/** A polygon for each tile, as QuPath imports them: in level-0 pixels from `origin`, and one to a line. */
export function tilesGeoJson(
  tiles: Box[],
  measurements: Measurements,
  { origin = { x: 0, y: 0 }, labels }: { origin?: { x: number; y: number }; labels?: string[] } = {},
): string {
  const features = tiles.map(({ x, y, width, height }, index) => {
    const [left, top] = [x - origin.x, y - origin.y];
    const [right, bottom] = [left + width, top + height];
    const ring = [
      [left, top],
      [right, top],
      [right, bottom],
      [left, bottom],
      [left, top],
    ];
    const values = Object.entries(measurements).map(
      ([name, all]) => [name, Number(all[index].toPrecision(6))] as const,
    );
    return JSON.stringify({
      type: "Feature",
      geometry: { type: "Polygon", coordinates: [ring] },
      properties: {
        objectType: "tile",
        ...(labels && { classification: { name: labels[index] } }),
        measurements: Object.fromEntries(values),
      },
    });
  });
  return `${GEOJSON_START}${features.join(",\n")}\n]}\n`;
}
