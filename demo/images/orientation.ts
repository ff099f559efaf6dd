import UTIF from "utif2";
import type { Picture } from "../../src/data/dataset.js";

/** EXIF data is laid out as a TIFF file, sometimes after a name of six bytes. */
export function orientationIn(exif: Buffer): number {
  const tiff = new Uint8Array(exif.subarray(exif.toString("latin1", 0, 4) === "Exif" ? 6 : 0));
  const [tags] = UTIF.decode(tiff.buffer);
  return (tags?.t274 as number[] | undefined)?.[0] ?? 1;
}

/** Undoes an EXIF orientation, from 1 to 8. */
export function upright(stored: Picture, orientation: number = 1): Picture {
  if (orientation < 2 || orientation > 8) return stored;
  const transposed = orientation > 4;
  const mirrorsColumns = [2, 3, 7, 8].includes(orientation);
  const mirrorsRows = [3, 4, 6, 7].includes(orientation);
  const [width, height] = transposed ? [stored.height, stored.width] : [stored.width, stored.height];
  const source = new Uint32Array(stored.pixels.buffer, stored.pixels.byteOffset, width * height);
  const turned = source.map((_, at) => {
    const [x, y] = [at % width, Math.floor(at / width)];
    const [column, row] = [transposed ? y : x, transposed ? x : y];
    return source[
      (mirrorsRows ? stored.height - 1 - row : row) * stored.width +
        (mirrorsColumns ? stored.width - 1 - column : column)
    ];
  });
  return { width, height, pixels: new Uint8Array(turned.buffer) };
}
