// What a picture shows of how it was taken and saved, rather than of its subject.
import type { Picture } from "../dataset.js";

export interface Traits {
  /** Of the whole upright image. */
  width: number;
  height: number;
  /** The mean of red, green and blue. */
  colour: number[];
  /** The mean depth of the plain margins on its four sides, as a share of the picture. */
  margin: number;
  /** Their mean colour, or nothing if it has none. */
  marginColour: number[];
  /** How many of its corners are black, as a scope's mask leaves them. */
  blackCorners: number;
}

/** So many pixels are looked at along a line. */
const POINTS = 32;
/** In levels from 0 to 255: the most by which a margin's pixels vary, and the least by which it ends. */
const PLAIN = 6;
const STEP = 20;
const BLACK = 24;
/** Compression blurs a margin's edge over so many pixels. */
const BLUR = 2;

type Line = number[][];

/** `picture` is what the network is given of an image of that size. */
export function traitsOf(picture: Picture, size: Pick<Picture, "width" | "height">): Traits {
  const { width, height, pixels } = picture;
  const pixel = (x: number, y: number): number[] => {
    const at = 4 * (y * width + x);
    return [pixels[at], pixels[at + 1], pixels[at + 2]];
  };
  const spread = (length: number): number[] =>
    Array.from({ length: POINTS }, (_, at) => Math.floor(((at + 0.5) * length) / POINTS));
  const [xs, ys] = [spread(width), spread(height)];
  const row = (y: number): Line => xs.map((x) => pixel(x, y));
  const column = (x: number): Line => ys.map((y) => pixel(x, y));
  const margins = [
    marginOf(row, height),
    marginOf((depth) => row(height - 1 - depth), height),
    marginOf(column, width),
    marginOf((depth) => column(width - 1 - depth), width),
  ].filter((margin) => margin !== undefined);
  const corners = [0, width - 1].flatMap((x) => [pixel(x, 0), pixel(x, height - 1)]);
  const colour = meanOf(ys.filter((_, at) => at % 2 === 0).flatMap(row));
  return {
    width: size.width,
    height: size.height,
    colour,
    margin: margins.reduce((sum, { depth }) => sum + depth / 4, 0),
    marginColour: margins.length > 0 ? meanOf(margins.map((margin) => margin.colour)) : [],
    // A picture that is dark all over has no mask.
    blackCorners:
      Math.max(...colour) > 2 * BLACK ? corners.filter((each) => Math.max(...each) < BLACK).length : 0,
  };
}

/** Lines of one colour that end abruptly. Smooth skin or empty glass fades into the subject, and is no margin. */
function marginOf(
  lineAt: (depth: number) => Line,
  lines: number,
): { depth: number; colour: number[] } | undefined {
  const colour = meanOf(lineAt(0));
  const distanceAt = (depth: number): number =>
    lineAt(depth).reduce(
      (sum, pixel) => sum + Math.max(...pixel.map((level, at) => Math.abs(level - colour[at]))) / POINTS,
      0,
    );
  const deepest = Math.floor(lines / 3);
  let depth = 0;
  while (depth < deepest && distanceAt(depth) <= PLAIN) depth++;
  const endsAbruptly = depth > 0 && distanceAt(Math.min(depth + BLUR, lines >> 1)) >= STEP;
  return endsAbruptly ? { depth: depth / lines, colour } : undefined;
}

function meanOf(colours: number[][]): number[] {
  return [0, 1, 2].map((at) => colours.reduce((sum, colour) => sum + colour[at], 0) / colours.length);
}
