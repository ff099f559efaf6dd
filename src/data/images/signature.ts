// A small description of what a picture shows, which outlasts resizing, recompression and a change of light.
import type { Picture } from "../dataset.js";

/** How each cell of a grid stands out from its four neighbours. */
export type Signature = Int8Array;

const GRID = 24;
export const SIGNATURE_LENGTH = (GRID - 2) ** 2;
/** In grey levels. Less contrast than this may be noise, and counts for less. */
const FAINT = 1;

/**
 * Medical pictures share their broad shapes, such as a dark lesion in the middle or a scope's black border. So
 * only local contrast is kept, and a strong edge counts for little more than a weak one.
 */
export function signatureOf(picture: Picture): Signature {
  const signature = new Int8Array(SIGNATURE_LENGTH);
  // So few pixels are too easily alike by chance. A blank signature is like no other.
  if (Math.min(picture.width, picture.height) < GRID / 2) return signature;
  const cells = meanOfCells(picture);
  let next = 0;
  for (let y = 1; y < GRID - 1; y++) {
    for (let at = y * GRID + 1; at < (y + 1) * GRID - 1; at++) {
      const contrast = cells[at] - (cells[at - 1] + cells[at + 1] + cells[at - GRID] + cells[at + GRID]) / 4;
      signature[next++] = Math.round((127 * contrast) / (Math.abs(contrast) + FAINT));
    }
  }
  return signature;
}

/** The cosine between two signatures: 1 for the same picture, near 0 for unrelated ones, and 0 if one is blank. */
export function likeness(a: Signature, b: Signature): number {
  let [both, first, second] = [0, 0, 0];
  for (let at = 0; at < a.length; at++) {
    both += a[at] * b[at];
    first += a[at] * a[at];
    second += b[at] * b[at];
  }
  return both === 0 ? 0 : both / Math.sqrt(first * second);
}

/** Mean grey levels. A pixel on the line between two cells is shared by area, so that the size does not matter. */
function meanOfCells({ width, height, pixels }: Picture): Float64Array {
  const cells = new Float64Array(GRID * GRID);
  // Running sums along one row.
  const sums = new Float64Array(width + 2);
  const sumTo = (column: number): number => {
    const edge = (column * width) / GRID;
    const whole = Math.floor(edge);
    return sums[whole] + (edge - whole) * (sums[whole + 1] - sums[whole]);
  };
  for (let y = 0; y < height; y++) {
    for (let x = 0, at = 4 * y * width; x < width; x++, at += 4)
      sums[x + 1] = sums[x] + pixels[at] + pixels[at + 1] + pixels[at + 2];
    const [top, bottom] = [(y * GRID) / height, ((y + 1) * GRID) / height];
    for (let row = Math.floor(top); row < bottom; row++) {
      const weight = ((Math.min(bottom, row + 1) - Math.max(top, row)) * GRID) / (3 * width);
      for (let column = 0; column < GRID; column++)
        cells[row * GRID + column] += weight * (sumTo(column + 1) - sumTo(column));
    }
  }
  return cells;
}
