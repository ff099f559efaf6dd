// Finds the lesions that are painted in a mask, though JPEG has blurred their colours and left specks.
import type { Box, Picture } from "../dataset.js";

type Colour = [red: number, green: number, blue: number];

export interface Region {
  box: Box;
  /** As `#rrggbb`: one of the colours that were asked for, or else its own. */
  colour: string;
}

export interface MaskContents {
  /** From the top down. */
  regions: Region[];
  specks: number;
  /** The colours other than black, if they are so few that each was painted on purpose. Only where none was named. */
  colours?: string[];
}

/** A lesion holds a solid square of this side, which JPEG's fringes never do, and covers this share of the mask. */
export const SMALLEST_SIDE = 5;
const SMALLEST_SHARE = 1e-4;
/** How far the middle of a lesion may be from the colour that names it, in RGB levels. */
const TOLERANCE = 80;

const MOST_COLOURS = 16;

const BLACK: Colour = [0, 0, 0];
/** Pixels near one of these, if the user named nothing like it, form regions of their own to be asked about. */
const USUAL_COLOURS = ["#ff0000", "#00ff00", "#0000ff", "#ffff00", "#ff00ff", "#00ffff", "#ffffff"].map(
  parseColour,
);

export function brightnessOf(colour: string): number {
  return Math.max(...parseColour(colour));
}

function parseColour(hex: string): Colour {
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)) as Colour;
}

function hexOf(colour: number[]): string {
  return `#${colour.map((level) => Math.round(level).toString(16).padStart(2, "0")).join("")}`;
}

function distance(a: number[], b: number[]): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

/** With no `colours`, everything bright is lesion. The background is black. */
export function regionsIn(mask: Picture, colours: string[]): MaskContents {
  const named = colours.map(parseColour);
  const unnamed = USUAL_COLOURS.filter((usual) =>
    named.every((colour) => distance(usual, colour) > 2 * TOLERANCE),
  );
  const palette = [BLACK, ...named, ...unnamed];
  const classes = colours.length > 0 ? nearestColours(mask, palette) : brightPixels(mask);
  const solid = solidPixels(classes, mask.width);

  const contents: MaskContents = {
    regions: [],
    specks: 0,
    colours: colours.length > 0 ? undefined : paintedColours(mask),
  };
  for (const { index, members } of components(classes, mask.width)) {
    const core = members.filter((at) => solid[at]);
    if (core.length === 0 || members.length < SMALLEST_SHARE * classes.length) {
      contents.specks++;
      continue;
    }
    const mean = [0, 1, 2].map(
      (channel) => core.reduce((sum, at) => sum + mask.pixels[4 * at + channel], 0) / core.length,
    );
    // Masks that number their classes 1, 2, 3 have colours a single level apart.
    const others = palette
      .filter((_, at) => at !== index)
      .map((other) => distance(other, palette[index]) / 2);
    const isNear = distance(mean, palette[index]) <= Math.min(TOLERANCE, ...others);
    contents.regions.push({
      box: boxAround(members, mask.width),
      colour: hexOf(isNear ? palette[index] : mean),
    });
  }
  return contents;
}

/** Those of solid patches. Undefined for a mask whose edges are blurred, by JPEG or by resizing. */
function paintedColours({ pixels, width }: Picture): string[] | undefined {
  const indices = new Map([[0, 0]]);
  const classes = new Uint8Array(pixels.length / 4);
  for (let at = 0; at < classes.length; at++) {
    const colour = (pixels[4 * at] << 16) | (pixels[4 * at + 1] << 8) | pixels[4 * at + 2];
    if (colour === 0) continue;
    if (!indices.has(colour) && indices.set(colour, indices.size).size > MOST_COLOURS) return undefined;
    classes[at] = indices.get(colour)!;
  }
  if (!classes.includes(0)) return undefined;
  const solid = indices.size > 2 ? solidPixels(classes, width) : classes;
  const patches = new Set(classes.filter((_, at) => solid[at]));
  // A band that marks pixels to ignore may be thin.
  return [...indices]
    .filter(([colour, index]) => patches.has(index) || colour === 0xffffff)
    .map(([colour]) => `#${colour.toString(16).padStart(6, "0")}`);
}

function nearestColours({ pixels }: Picture, palette: Colour[]): Uint8Array {
  const classes = new Uint8Array(pixels.length / 4);
  for (let at = 0; at < classes.length; at++) {
    const [red, green, blue] = [pixels[4 * at], pixels[4 * at + 1], pixels[4 * at + 2]];
    let least = red ** 2 + green ** 2 + blue ** 2;
    for (let index = 1; index < palette.length && least > 0; index++) {
      const colour = palette[index];
      const squared = (red - colour[0]) ** 2 + (green - colour[1]) ** 2 + (blue - colour[2]) ** 2;
      if (squared < least) [least, classes[at]] = [squared, index];
    }
  }
  return classes;
}

/** Half as bright as the brightest, so that masks of 0 and 1 work as masks of 0 and 255 do. */
function brightPixels({ pixels }: Picture): Uint8Array {
  const levels = new Uint8Array(pixels.length / 4).map((_, at) =>
    Math.max(pixels[4 * at], pixels[4 * at + 1], pixels[4 * at + 2]),
  );
  const brightest = levels.reduce((most, level) => Math.max(most, level), 1);
  return levels.map((level) => Number(level >= brightest / 2));
}

/** Marks the centre of each square of `SMALLEST_SIDE` that is all of one class. */
function solidPixels(classes: Uint8Array, width: number): Uint8Array {
  const sides = new Uint8Array(classes.length);
  const solid = new Uint8Array(classes.length);
  for (let at = 0; at < classes.length; at++) {
    if (classes[at] === 0) continue;
    const sideAt = (other: number): number =>
      at % width > 0 && classes[other] === classes[at] ? sides[other] : 0;
    sides[at] = 1 + Math.min(SMALLEST_SIDE - 1, sideAt(at - 1), sideAt(at - width), sideAt(at - width - 1));
    if (sides[at] === SMALLEST_SIDE) solid[at - (SMALLEST_SIDE >> 1) * (width + 1)] = 1;
  }
  return solid;
}

/** The sets of touching pixels of one class, diagonals included. It clears `classes` as it goes. */
function* components(classes: Uint8Array, width: number): Generator<{ index: number; members: Int32Array }> {
  const members = new Int32Array(classes.length);
  for (let first = 0; first < classes.length; first++) {
    const index = classes[first];
    if (index === 0) continue;
    [members[0], classes[first]] = [first, 0];
    let count = 1;
    for (let next = 0; next < count; next++) {
      const at = members[next];
      const [left, right] = [at % width > 0 ? -1 : 0, at % width < width - 1 ? 1 : 0];
      for (let row = at - width; row <= at + width; row += width) {
        for (let other = row + left; other <= row + right; other++)
          if (classes[other] === index) [members[count++], classes[other]] = [other, 0];
      }
    }
    yield { index, members: members.subarray(0, count) };
  }
}

function boxAround(members: Int32Array, width: number): Box {
  const top = Math.floor(members[0] / width);
  let [left, right, last] = [width, 0, 0];
  for (const at of members)
    [left, right, last] = [Math.min(left, at % width), Math.max(right, at % width), Math.max(last, at)];
  return { x: left, y: top, width: right - left + 1, height: Math.floor(last / width) - top + 1 };
}
