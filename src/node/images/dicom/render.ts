// From a frame's stored values to the picture that a viewer shows (DICOM PS3.3, C.7.6.3 and C.11).
import type { DataSet } from "dicom-parser";
import type { Picture } from "../../../data/dataset.js";
import { damaged } from "../../../data/images/refusals.js";
import { paint } from "../decode-still.js";
import { type Layout, type Levels, unreadable } from "./layout.js";
import { itemIn, numberIn, TAGS } from "./tags.js";

type Curve = (value: number) => number;

export function render(levels: Levels, layout: Layout, tags: DataSet, frame: number): Picture {
  const { values, isRgb, bits = layout.bitsStored } = levels;
  // Bits above those that are stored may hold anything.
  const spare = 32 - bits;
  const stored: Curve = layout.signed
    ? (at) => (values[at] << spare) >> spare
    : (at) => (values[at] << spare) >>> spare;
  if (layout.colours === "PALETTE COLOR") {
    const palette = paletteOf(tags, layout);
    return paint(layout, (at, channel) => palette[channel](stored(at)));
  }
  if (layout.channels === 1) {
    const rescaled = rescaleOf(groupOf(tags, frame, TAGS.frameRescale), layout);
    const valueAt: Curve = (at) => rescaled(stored(at));
    const shown =
      windowOf(groupOf(tags, frame, TAGS.frameWindow), layout) ?? fullRange(valueAt, layout, rescaled);
    const greys = new Float32Array(values.length).map((_, at) => 255 * shown(valueAt(at)));
    return paint(layout, (at) => (layout.colours === "MONOCHROME1" ? 255 - greys[at] : greys[at]));
  }
  const level: Curve = (at) => (255 * stored(at)) / (2 ** bits - 1);
  if (isRgb || !layout.colours.startsWith("YBR_FULL"))
    return paint(layout, (at, channel) => level(at + channel));
  return paint(layout, (at, channel) => {
    const [blue, red] = FROM_CHROMA[channel];
    return level(at) + blue * (level(at + 1) - 128) + red * (level(at + 2) - 128);
  });
}

/** What the blue and red chroma add to red, green and blue. */
const FROM_CHROMA = [
  [0, 1.402],
  [-0.344136, -0.714136],
  [1.772, 0],
];

/** An enhanced file keeps such tags with each frame, or once for all frames. An ordinary one keeps them at the top. */
function groupOf(tags: DataSet, frame: number, group: string): DataSet {
  return (
    itemIn(itemIn(tags, TAGS.frameGroups, frame), group) ??
    itemIn(itemIn(tags, TAGS.sharedGroups), group) ??
    tags
  );
}

/** From stored values to the scanner's units. */
function rescaleOf(tags: DataSet, layout: Layout): Curve {
  const table = itemIn(tags, TAGS.modalityTables);
  if (table) return lookUpTable(table, TAGS.tableShape, TAGS.tableValues, layout).curve;
  const [slope, intercept] = [numberIn(tags, TAGS.slope) || 1, numberIn(tags, TAGS.intercept) ?? 0];
  return (value) => slope * value + intercept;
}

/** From the scanner's units to brightness from 0 to 1, by the file's first table or window. */
function windowOf(tags: DataSet, layout: Layout): Curve | undefined {
  const table = itemIn(tags, TAGS.windowTables);
  if (table) {
    const { curve, bits } = lookUpTable(table, TAGS.tableShape, TAGS.tableValues, layout);
    return (value) => curve(value) / (2 ** bits - 1);
  }
  const [centre, width] = [numberIn(tags, TAGS.windowCentre), numberIn(tags, TAGS.windowWidth)];
  if (centre === undefined || width === undefined || width <= 0) return undefined;
  const kind = tags.string(TAGS.windowFunction);
  if (kind === "SIGMOID") return (value) => 1 / (1 + Math.exp((-4 * (value - centre)) / width));
  if (kind === "LINEAR_EXACT") return (value) => (value - centre) / width + 0.5;
  if (width <= 1) return (value) => Number(value > centre - 0.5);
  return (value) => (value - (centre - 0.5)) / (width - 1) + 0.5;
}

/** With no window, 8-bit values stay as they are, and deeper ones span black to white. */
function fullRange(valueAt: Curve, { width, height, bitsStored, signed }: Layout, rescaled: Curve): Curve {
  let [least, most] = [Infinity, -Infinity];
  const include = (value: number): void => {
    least = Math.min(least, value);
    most = Math.max(most, value);
  };
  if (bitsStored === 8 && !signed) for (let value = 0; value < 256; value++) include(rescaled(value));
  else for (let at = 0; at < width * height; at++) include(valueAt(at));
  return (value) => (value - least) / (most - least || 1);
}

/** For red, green and blue, from a stored value to a level from 0 to 255. */
function paletteOf(tags: DataSet, layout: Layout): Curve[] {
  if (!(TAGS.red in tags.elements)) throw unreadable("a segmented palette");
  const tables = [TAGS.red, TAGS.green, TAGS.blue].map((tag) =>
    lookUpTable(tags, TAGS.paletteShape, tag, layout),
  );
  // Some writers put 8-bit levels in a palette that they call 16-bit.
  const step = tables.some(({ entries }) => entries.some((entry) => entry > 255)) ? 257 : 1;
  return tables.map(
    ({ curve }) =>
      (value) =>
        curve(value) / step,
  );
}

function lookUpTable(
  tags: DataSet,
  shape: string,
  data: string,
  { signed }: Layout,
): { curve: Curve; entries: Uint16Array; bits: number } {
  const count = tags.uint16(shape, 0) || 2 ** 16;
  const first = (signed || tags.elements[shape].vr === "SS" ? tags.int16(shape, 1) : tags.uint16(shape, 1))!;
  const { dataOffset, length } = tags.elements[data];
  if (length < count) throw damaged("a table of its levels is cut short");
  const entries = new Uint16Array(count).map((_, at) =>
    length < 2 * count ? tags.byteArray[dataOffset + at] : tags.uint16(data, at)!,
  );
  const curve: Curve = (value) => entries[Math.min(count - 1, Math.max(0, Math.round(value) - first))];
  return { curve, entries, bits: tags.uint16(shape, 2)! };
}
