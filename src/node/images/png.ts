import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { PNG } from "pngjs";
import type { Picture } from "../../data/dataset.js";
import { replaceFile } from "../storage/files.js";

/** Writes a picture as an RGB PNG, making its folder if need be. */
export async function writePng(path: string, { width, height, pixels }: Picture): Promise<void> {
  const png = new PNG({ width, height });
  png.data.set(pixels);
  await mkdir(dirname(path), { recursive: true });
  await replaceFile(path, PNG.sync.write(png, { colorType: 2 }));
}
