import type { ImageSource, Picture } from "../../src/data/dataset.js";
import { readPicture } from "../../src/data/images/prepare.js";
import { resample } from "../../src/data/images/resample.js";
import { imagesIn } from "../../src/data/sources/files.js";
import type { PickedFile } from "./picked-files.js";
import { browserPlatform } from "./platform.js";

const SIDE = 224;

let last: Promise<unknown> = Promise.resolve();

/** Of a folder, it is of the first image. They are made one at a time, since a photograph takes 50 MB once decoded. */
export function thumbnailOf(source: ImageSource, picked: PickedFile[]): Promise<Picture> {
  const thumbnail = last.then(async () => {
    const platform = browserPlatform({ picked });
    const isFolder = (await platform.files.kind(source.path)) === "folder";
    const path = isFolder ? (await imagesIn(platform.files, source.path))[0] : source.path;
    const whole = await readPicture(platform, { bitDepth: "auto", ...source, path });
    const scale = SIDE / Math.max(whole.width, whole.height);
    const [width, height] = [whole.width, whole.height].map((side) => Math.ceil(side * scale));
    return scale < 1 ? resample(whole, { width, height }, "bilinear") : whole;
  });
  last = thumbnail.catch(() => {});
  return thumbnail;
}
