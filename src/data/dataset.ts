import type { Preprocessing } from "../models/stored.js";
import type { ImageReader } from "./images/prepare.js";
import type { Traits } from "./images/traits.js";

/** Upright pixels, row by row, four bytes each: red, green, blue and an unused 255. */
export interface Picture {
  width: number;
  height: number;
  pixels: Uint8Array;
}

export type Modality = "image" | "paired";

/** `training` keeps the aspect ratio for random crops; `evaluation` is exactly the network's input. */
export type View = "training" | "evaluation";

/** What turns a decoded image into its views. */
export interface ViewPreprocessing extends Omit<Preprocessing, "mean" | "std"> {
  imageSize: number;
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** How many bits of a 16-bit file are in use. `auto` takes the fewest that hold each file's brightest value. */
export type BitDepth = number | "auto";

/** How a whole slide is cut into tiles. All scales are in µm a pixel. */
export interface Tiling {
  /** The scale of the tiles. */
  microns?: number;
  /** Their side at that scale. By default, what the network's input needs. */
  tileSize?: number;
  /** The scale of the slide's level 0, if its file states none. */
  slideMicrons?: number;
  /** The scale of level 0 as the slide's own row gives it, which holds whatever the file states. */
  rowMicrons?: number;
}

export interface ImageSource {
  path: string;
  box?: Box;
  /** Set if the box is part of its name. In a slide, the box is in the pixels of level 0. */
  isTile?: true;
  tiling?: Tiling;
  /** Of a video or a DICOM file with several, from 1. */
  frame?: number;
  /** When that frame appears, in seconds from the first, once it has been read. */
  time?: number;
  bitDepth?: BitDepth;
  /** The SHA-256 of the file's bytes, once it has been read. */
  digest?: string;
  /** Its size, colour and border, once it has been read. */
  traits?: Traits;
}

/** How manifests and results name an image: its path, `clip.mp4#frame=31` or `slide.svs#xywh=448,0,224,224`. */
export function imageName({ path, frame, box, isTile }: ImageSource): string {
  if (isTile && box) return `${path}#xywh=${box.x},${box.y},${box.width},${box.height}`;
  return frame === undefined ? path : `${path}#frame=${frame}`;
}

/** What a row of results says of its image. */
export function imageColumns(source: ImageSource): { image: string; time?: number } {
  return { image: imageName(source), ...(source.time !== undefined && { time: source.time }) };
}

export function parseImageName(name: string): ImageSource {
  const tile = /^(.+)#xywh=(\d+),(\d+),([1-9]\d*),([1-9]\d*)$/.exec(name);
  if (tile) {
    const [x, y, width, height] = tile.slice(2).map(Number);
    return { path: tile[1], box: { x, y, width, height }, isTile: true };
  }
  const [, path, frame] = /^(.+)#frame=([1-9]\d*)$/.exec(name) ?? [];
  return frame ? { path, frame: Number(frame) } : { path: name };
}

export interface Sample {
  image: ImageSource;
  paired?: ImageSource;
  /**
   * Set for a case: its bag of cells, frames or tiles. `image` then only names the case, by its folder or its file,
   * and has a digest of the items.
   */
  items?: ImageSource[];
  /** Set for a case that is all of one folder. */
  isFolder?: boolean;
  label: string;
  /** Samples of one group never fall on two sides of a split. */
  group: string;
  /** Set when the data brings its own split. */
  split?: "train" | "validation" | "test";
  /** In a study, the fold that tests it. */
  fold?: number;
  /** Where the user finds it, such as `train.csv, row 12`. */
  origin: string;
  /** The folders above its class's that have no role, which are often hospitals or devices. */
  site?: string;
  /** Its sheet's other columns, such as the site or the scope, by their headings. */
  columns?: Record<string, string>;
}

/** Checked samples whose images have been decoded once. */
export interface Dataset {
  samples: Sample[];
  /** The labels present, by code point. */
  classes: string[];
  /** What the user should know but need not fix. */
  warnings: string[];
  /** The most pixels in any picture of either view. */
  largestPicture: number;
  /** How a slide is cut so that its tiles are like these pictures. */
  tiling?: Pick<Tiling, "microns" | "tileSize">;
  /** Set if the samples are files of features, and have no pictures: how many a tile has, and what made them. */
  features?: { width: number; encoder?: string };
  /** For the images that it does not keep, such as the items of its cases. */
  reader: ImageReader;
  /** At which its 16-bit files were read, as given or as found from them all. */
  bitDepth?: BitDepth;
  /** Its pixels may be the cache's own: copy them before changing them. */
  picture(sample: Sample, modality: Modality, view: View): Promise<Picture>;
  /** Frees the cache. */
  close(): Promise<void>;
}
