import { PNG } from "pngjs";
import type { Picture } from "../../data/dataset.js";
import { disk } from "../storage/disk.js";

/** As RGB, with no alpha. */
export function encodePng({ width, height, pixels }: Picture): Uint8Array {
  // Not a `new PNG()`, which is a stream and holds on to its memory until the next turn of the event loop.
  return PNG.sync.write({ width, height, data: Buffer.from(pixels) } as PNG, { colorType: 2 });
}

/** Makes its folder if need be. */
export function writePng(path: string, picture: Picture): Promise<void> {
  return disk.write(path, encodePng(picture));
}
