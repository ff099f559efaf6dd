import type { Picture } from "../dataset.js";
import { paste, whitePicture } from "../slides/slide.js";

const GAP = 4;

/** Rows of pictures as one, pixel for pixel, in equal cells on white. */
export function contactSheet(rows: Picture[][]): Picture {
  const pictures = rows.flat();
  const cellWidth = Math.max(0, ...pictures.map(({ width }) => width)) + GAP;
  const cellHeight = Math.max(0, ...pictures.map(({ height }) => height)) + GAP;
  const width = GAP + cellWidth * Math.max(0, ...rows.map((row) => row.length));
  const height = GAP + cellHeight * rows.length;
  const sheet = whitePicture({ width, height });
  for (const [row, inRow] of rows.entries()) {
    for (const [column, picture] of inRow.entries())
      paste(picture, sheet, GAP + column * cellWidth, GAP + row * cellHeight);
  }
  return sheet;
}

/** Whether a picture is laid out as a sheet of square pictures is, with at least two in a row. */
export function isContactSheet({ width, height, pixels }: Picture): boolean {
  const isWhite = (x: number, y: number): boolean =>
    pixels.subarray((y * width + x) * 4, (y * width + x) * 4 + 3).every((value) => value === 255);
  const hasCellsOf = (side: number): boolean => {
    if ((width - GAP) % side !== 0 || (height - GAP) % side !== 0) return false;
    let isBlank = true;
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        if (x % side >= GAP && y % side >= GAP) isBlank &&= isWhite(x, y);
        else if (!isWhite(x, y)) return false;
      }
    }
    return !isBlank;
  };
  for (let side = GAP + 1; 2 * side < width; side++) if (hasCellsOf(side)) return true;
  return false;
}
