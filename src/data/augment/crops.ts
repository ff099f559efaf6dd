import type { Random } from "../../random.js";
import type { Box, Picture } from "../dataset.js";
import type { Augmentation } from "./augmentations.js";
import type { Jitter, Orientation } from "./jitter.js";

/** The part of a picture that the network sees. */
export interface Crop extends Orientation {
  picture: Picture;
  box: Box;
  /** Applied after resizing, by a feed that has `augmentations`. */
  augmentation?: Augmentation;
  /** Likewise, by a feed that has `jitter`. */
  jitter?: Jitter;
}

export interface CropRanges {
  /** The box's share of the picture. */
  area: [number, number];
  /** Its width over its height. */
  ratio: [number, number];
  flip: boolean;
}

const ATTEMPTS = 10;

export function wholePicture(picture: Picture): Crop {
  return { picture, box: { x: 0, y: 0, width: picture.width, height: picture.height }, flip: false };
}

/** Drawn as torchvision's RandomResizedCrop and RandomHorizontalFlip draw. */
export function randomCrop(picture: Picture, ranges: CropRanges, random: Random): Crop {
  const flip = ranges.flip && random.uniform() < 0.5;
  const [narrowest, widest] = ranges.ratio;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const area = picture.width * picture.height * random.uniform(...ranges.area);
    const ratio = Math.exp(random.uniform(Math.log(narrowest), Math.log(widest)));
    const [width, height] = [Math.round(Math.sqrt(area * ratio)), Math.round(Math.sqrt(area / ratio))];
    if (width < 1 || width > picture.width || height < 1 || height > picture.height) continue;
    const [x, y] = [random.below(picture.width - width + 1), random.below(picture.height - height + 1)];
    return { picture, box: { x, y, width, height }, flip };
  }
  // The largest central box of an allowed ratio.
  const width = Math.max(1, Math.min(picture.width, Math.round(picture.height * widest)));
  const height = Math.max(1, Math.min(picture.height, Math.round(picture.width / narrowest)));
  return {
    picture,
    box: { x: (picture.width - width) >> 1, y: (picture.height - height) >> 1, width, height },
    flip,
  };
}

/** The same relative box, flip and augmentation, in another picture. */
export function matchingCrop({ picture: first, box, ...rest }: Crop, picture: Picture): Crop {
  const span = (start: number, length: number, from: number, to: number): [number, number] => {
    const scaled = Math.min(Math.round((start * to) / from), to - 1);
    return [scaled, Math.max(1, Math.round(((start + length) * to) / from) - scaled)];
  };
  const [x, width] = span(box.x, box.width, first.width, picture.width);
  const [y, height] = span(box.y, box.height, first.height, picture.height);
  return { ...rest, picture, box: { x, y, width, height } };
}
