// From a decoded frame to the picture that a player shows.
import type { Picture } from "../../../data/dataset.js";

/** In this order: rows become columns, left becomes right, and top becomes bottom. */
export interface Turn {
  transposed: boolean;
  mirrored: boolean;
  flipped: boolean;
}

export function turned(picture: Picture, { transposed, mirrored, flipped }: Turn): Picture {
  if (!transposed && !mirrored && !flipped) return picture;
  const [width, height] = transposed ? [picture.height, picture.width] : [picture.width, picture.height];
  const [stored, shown] = [new Uint32Array(picture.pixels.buffer), new Uint32Array(width * height)];
  for (let y = 0; y < height; y++) {
    const row = flipped ? height - 1 - y : y;
    for (let x = 0; x < width; x++) {
      const column = mirrored ? width - 1 - x : x;
      shown[y * width + x] = stored[transposed ? column * height + row : row * width + column];
    }
  }
  return { width, height, pixels: new Uint8Array(shown.buffer) };
}

/**
 * The even and the odd rows of an interlaced frame were filmed at different moments, which combs whatever moves.
 * This keeps the rows of the earlier field, and fills each of the others with the mean of its neighbours.
 */
export function keepField({ width, height, pixels }: Picture, field: "top" | "bottom"): void {
  const row = 4 * width;
  for (let y = field === "top" ? 1 : 0; y < height && height > 1; y += 2) {
    const [above, below] = [y > 0 ? y - 1 : 1, y < height - 1 ? y + 1 : y - 1];
    for (let at = 0; at < row; at++)
      pixels[y * row + at] = (pixels[above * row + at] + pixels[below * row + at] + 1) >> 1;
  }
}
