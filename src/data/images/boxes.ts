import type { Box } from "../dataset.js";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** Reads `x,y,w,h` in pixels, with edges rounded to whole ones. Gives the reason when it cannot. */
export function parseBox(text: string): Box | { fault: string } {
  const parts = text
    .replace(/^[[(](.*)[\])]$/, "$1")
    .trim()
    .split(/\s*[,;]\s*|\s+/);
  if (parts.length !== 4 || !parts.every((part) => NUMBER.test(part))) {
    return { fault: "is not four numbers. Write it as x,y,w,h in pixels, in one cell" };
  }
  const numbers = parts.map(Number);
  if (numbers.every((number) => number <= 1) && !numbers.every(Number.isInteger)) {
    return { fault: "seems to be in fractions of the image. Write it as x,y,w,h in pixels" };
  }
  const [left, top, width, height] = numbers;
  const [x, y, right, bottom] = [left, top, left + width, top + height].map(Math.round);
  if (right <= x || bottom <= y) return { fault: "holds no pixels. In x,y,w,h, make w and h at least 1" };
  return { x, y, width: right - x, height: bottom - y };
}

/** Empty for no box. */
export function boxText(box: Box | undefined): string {
  return box ? `${box.x},${box.y},${box.width},${box.height}` : "";
}

export function fitsIn(box: Box, image: { width: number; height: number }): boolean {
  return box.x >= 0 && box.y >= 0 && box.x + box.width <= image.width && box.y + box.height <= image.height;
}
