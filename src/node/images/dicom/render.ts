// From a frame's stored values to the picture that a viewer shows (DICOM PS3.3, C.7.6.3).
import type { Picture } from "../../../data/dataset.js";
import { paint } from "../decode-still.js";
import type { DataSet } from "./data-set.js";
import { greyCurve } from "./greys.js";
import { type Layout, type Levels, unreadable } from "./layout.js";
import { type Curve, lookUpTable } from "./look-up-table.js";
import { TAGS } from "./tags.js";

export function render(levels: Levels, layout: Layout, tags: DataSet, frame: number): Picture {
  const { values, isRgb, bits = layout.bitsStored } = levels;
  // Bits beside those that are stored may hold anything.
  const [above, spare] = [32 - bits - bitsBelow(values, bits, layout), 32 - bits];
  const stored: Curve = layout.signed
    ? (at) => (values[at] << above) >> spare
    : (at) => (values[at] << above) >>> spare;
  if (layout.colours === "PALETTE COLOR") {
    const palette = paletteOf(tags, layout);
    return paint(layout, (at, channel) => palette[channel](stored(at)));
  }
  if (layout.channels === 1) {
    const shown = greyCurve(stored, layout, tags, frame);
    const greys = new Float32Array(values.length).map((_, at) => shown(stored(at)));
    return paint(layout, (at) => greys[at]);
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

/** Old scanners put values at the top of each word. Others only say so, and their values show it. */
function bitsBelow(values: Levels["values"], bits: number, { highBit }: Layout): number {
  const below = highBit + 1 - bits;
  return below > 0 && values.every((value) => value % 2 ** below === 0) ? below : 0;
}

/** For red, green and blue, from a stored value to a level from 0 to 255. */
function paletteOf(tags: DataSet, { signed }: Layout): Curve[] {
  const tables = [TAGS.red, TAGS.green, TAGS.blue].map((tag) => {
    const table = lookUpTable(tags, TAGS.paletteShape, tag, signed);
    if (!table) throw unreadable("a segmented palette");
    return table;
  });
  // Some writers put 8-bit levels in a palette that they call 16-bit.
  const step = tables.some(({ largest }) => largest > 255) ? 257 : 1;
  return tables.map(
    ({ curve }) =>
      (value) =>
        curve(value) / step,
  );
}
