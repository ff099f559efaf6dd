import type { ImageSource, Picture } from "../../src/data/dataset.js";
import { readPicture } from "../../src/data/images/prepare.js";
import { resample } from "../../src/data/images/resample.js";
import { isSlide } from "../../src/data/slides/kinds.js";
import { readOverview } from "../../src/data/slides/tiles.js";
import { imagesIn } from "../../src/data/sources/files.js";
import type { PickedFile } from "./picked-files.js";
import { browserPlatform } from "./platform.js";

const THUMBNAIL_SIDE = 224;

let last: Promise<unknown> = Promise.resolve();

/** Of a whole slide it is an overview, and of a folder its first image. */
export function thumbnailOf(source: ImageSource, picked: PickedFile[]): Promise<Picture> {
  // They are made one at a time, since a photograph takes 50 MB once it is decoded.
  const thumbnail = last.then(async () => {
    const platform = browserPlatform({ picked });
    const { files } = platform;
    const path =
      (await files.kind(source.path)) === "folder" ? (await imagesIn(files, source.path))[0] : source.path;
    if (!source.box && (await isSlide(files, path)))
      return (await readOverview(platform, { ...source, path }, THUMBNAIL_SIDE)).picture;
    const whole = await readPicture(platform, { bitDepth: "auto", ...source, path });
    return Math.max(whole.width, whole.height) > THUMBNAIL_SIDE ? withLongSide(whole, THUMBNAIL_SIDE) : whole;
  });
  last = thumbnail.catch(() => {});
  return thumbnail;
}

export function withLongSide(picture: Picture, side: number): Picture {
  const scale = side / Math.max(picture.width, picture.height);
  const [width, height] = [picture.width, picture.height].map((length) => Math.ceil(length * scale));
  return resample(picture, { width, height }, "bicubic");
}
