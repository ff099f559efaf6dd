import { PNG } from "pngjs";
import type { Picture } from "../../data/dataset.js";
import { disk } from "../storage/disk.js";

/** As RGB, with no alpha. */
export function encodePng({ width, height, pixels }: Picture): Uint8Array {
  const png = new PNG({ width, height });
  png.data.set(pixels);
  return PNG.sync.write(png, { colorType: 2 });
}

/** Makes its folder if need be. */
export function writePng(path: string, picture: Picture): Promise<void> {
  return disk.write(path, encodePng(picture));
}
