// From a grey frame's stored values to the brightness that a viewer shows (DICOM PS3.3, C.11).
import type { DataSet } from "./data-set.js";
import type { Layout } from "./layout.js";
import { type Curve, lookUpTable, whiteOf } from "./look-up-table.js";
import { TAGS } from "./tags.js";

/** Gives levels from 0 to 255, or beyond where they are to be clipped. `stored` gives the value of each pixel. */
export function greyCurve(stored: Curve, layout: Layout, tags: DataSet, frame: number): Curve {
  const rescaled = rescaleOf(groupOf(tags, frame, TAGS.frameRescale), layout);
  const used = rangeOf(stored, rescaled, layout, paddingOf(tags, layout));
  const windowTags = groupOf(tags, frame, TAGS.frameWindow);
  const stated = [tableOf(windowTags, layout, rescaled), windowOf(windowTags)].filter((curve) => !!curve);
  // With no window, 8-bit values stay as they are, and deeper ones span black to white.
  const isPlain = layout.bitsStored === 8 && !layout.signed;
  const whole = stretch(isPlain ? rangeOf((at) => at, rescaled, { width: 256, height: 1 }) : used);
  const shown = stated.find((curve) => !hidesAll(curve, used)) ?? whole;
  // Both tags say that the least value is white, so a file that has both is inverted only once.
  const isInverted = layout.colours === "MONOCHROME1" || tags.text(TAGS.presentationShape) === "INVERSE";
  return (value) => {
    const level = Math.fround(255 * shown(rescaled(value)));
    return isInverted ? 255 - level : level;
  };
}

type Range = [least: number, most: number];

/** An enhanced file keeps such tags with each frame, or once for all frames. An ordinary one keeps them at the top. */
function groupOf(tags: DataSet, frame: number, group: number): DataSet {
  return tags.item(TAGS.frameGroups, frame)?.item(group) ?? tags.item(TAGS.sharedGroups)?.item(group) ?? tags;
}

/** From stored values to the scanner's units. */
function rescaleOf(tags: DataSet, { signed }: Layout): Curve {
  const table = lookUpTable(tags.item(TAGS.modalityTables), TAGS.tableShape, TAGS.tableValues, signed);
  const [slope, intercept] = [tags.number(TAGS.slope) || 1, tags.number(TAGS.intercept) ?? 0];
  return table?.curve ?? ((value) => slope * value + intercept);
}

/** The stored values that only fill the frame around the picture, as in the corners of a CT slice. */
function paddingOf(tags: DataSet, { signed }: Layout): Range | undefined {
  const ends = [TAGS.padding, TAGS.paddingLimit]
    .flatMap((tag) => tags.word(tag) ?? [])
    .map((word) => (signed ? (word << 16) >> 16 : word));
  return ends.length > 0 ? [Math.min(...ends), Math.max(...ends)] : undefined;
}

/** In the scanner's units. */
function rangeOf(
  stored: Curve,
  rescaled: Curve,
  size: Pick<Layout, "width" | "height">,
  padding?: Range,
): Range {
  let [least, most] = [Infinity, -Infinity];
  for (let at = 0; at < size.width * size.height; at++) {
    const value = stored(at);
    if (padding && value >= padding[0] && value <= padding[1]) continue;
    least = Math.min(least, rescaled(value));
    most = Math.max(most, rescaled(value));
  }
  // A flat shape shows only against its padding.
  return least < most || !padding ? [least, most] : rangeOf(stored, rescaled, size);
}

// The curves below go from the scanner's units to brightness, from 0 to 1.

function tableOf(tags: DataSet, { signed, bitsStored }: Layout, rescaled: Curve): Curve | undefined {
  const ends = signed ? [-(2 ** (bitsStored - 1)), 2 ** (bitsStored - 1) - 1] : [0, 2 ** bitsStored - 1];
  const takesNegatives = ends.some((end) => rescaled(end) < 0);
  const table = lookUpTable(tags.item(TAGS.windowTables), TAGS.tableShape, TAGS.tableValues, takesNegatives);
  if (!table) return undefined;
  const white = whiteOf(table);
  return (value) => table.curve(value) / white;
}

function windowOf(tags: DataSet): Curve | undefined {
  const [centre, width] = [tags.number(TAGS.windowCentre), tags.number(TAGS.windowWidth)];
  if (centre === undefined || width === undefined || width <= 0) return undefined;
  const kind = tags.text(TAGS.windowFunction);
  if (kind === "SIGMOID") return (value) => 1 / (1 + Math.exp((-4 * (value - centre)) / width));
  if (kind === "LINEAR_EXACT") return (value) => (value - centre) / width + 0.5;
  if (width <= 1) return (value) => Number(value > centre - 0.5);
  return (value) => (value - (centre - 0.5)) / (width - 1) + 0.5;
}

function stretch([least, most]: Range): Curve {
  return (value) => (value - least) / (most - least || 1);
}

/** Whether values that differ would all get about one level, as under a window that was meant for other units. */
function hidesAll(curve: Curve, [least, most]: Range): boolean {
  const levels = Array.from({ length: 256 }, (_, step) =>
    Math.min(255, Math.max(0, 255 * curve(least + ((most - least) * step) / 255))),
  );
  return least < most && Math.max(...levels) - Math.min(...levels) < 2;
}
