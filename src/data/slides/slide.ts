// A whole slide, whatever its format: a pyramid of levels, which is read a region at a time.
import type { Box, Picture } from "../dataset.js";
import { resample, type Size } from "../images/resample.js";

export interface Level extends Size {
  /** How many pixels of level 0 lie along one pixel of this level. */
  downsample: number;
}

/** What a slide's header says. Its size is that of level 0, the finest. */
export interface SlideFacts extends Size {
  /** The scale of level 0, in µm a pixel, if the file states it. */
  microns?: number;
  /** Set if the slide was scanned at several depths. */
  focalPlane?: { read: number; of: number };
  /** The corner of the scanned area, in a format that stores the empty glass around it. QuPath counts from there. */
  origin?: { x: number; y: number };
}

export interface Slide {
  facts: SlideFacts;
  /** From the finest to the coarsest. The label and the macro picture are never among them. */
  levels: Level[];
  /** Whether it has one channel, so that a stain has no colour. */
  isGrey?: boolean;
  /** The box is in that level's own pixels. What was not scanned is white. */
  read(level: Level, box: Box): Promise<Picture>;
  /** The SHA-256 of a sample of the slide's contents, since all of them may take minutes to read. */
  digest(): Promise<string>;
  close(): void;
}

/** The µm a pixel of what scanners call 20×, at which most of the field's encoders were trained. */
export const DEFAULT_MICRONS: number = 0.5;
/** No scan is this coarse, in µm a pixel. A larger number is a magnification that was given for a scale. */
export const COARSEST_SLIDE: number = 10;
/** A level that is a little coarser than was asked is still taken, since the next one has 4 or 16 times the pixels. */
const LEVEL_TOLERANCE = 1.02;
/** An overview is put together from regions of about this side. */
const BLOCK_SIDE = 1024;

/** The coarsest level that has all the detail of a picture reduced so many times. */
export function levelFor({ levels }: Slide, downsample: number): Level {
  return levels.findLast((level) => level.downsample <= downsample * LEVEL_TOLERANCE) ?? levels[0];
}

/** A box of level 0, as that level's nearest whole pixels. */
export function readRegion(slide: Slide, level: Level, box: Box): Promise<Picture> {
  const span = (start: number, length: number, most: number): [number, number] => {
    const pixels = Math.min(most, Math.max(1, Math.round(length / level.downsample)));
    return [Math.min(most - pixels, Math.round(start / level.downsample)), pixels];
  };
  const [[x, width], [y, height]] = [
    span(box.x, box.width, level.width),
    span(box.y, box.height, level.height),
  ];
  return slide.read(level, { x, y, width, height });
}

/** The size of a slide's overview: its own proportions, and never larger than it is. */
export function overviewSize({ width, height }: Size, longestSide: number): Size {
  const scale = Math.min(1, longestSide / Math.max(width, height));
  return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
}

/** The whole slide as one small picture, for people to look at. No network is ever shown it. */
export async function overviewOf(slide: Slide, longestSide: number): Promise<Picture> {
  const overview = whitePicture(overviewSize(slide.facts, longestSide));
  const [across, down] = [slide.facts.width / overview.width, slide.facts.height / overview.height];
  const level = levelFor(slide, Math.min(across, down));
  const step = Math.ceil((BLOCK_SIDE * level.downsample) / Math.max(across, down));
  for (let y = 0; y < overview.height; y += step) {
    for (let x = 0; x < overview.width; x += step) {
      const size = { width: Math.min(step, overview.width - x), height: Math.min(step, overview.height - y) };
      const box = { x: x * across, y: y * down, width: size.width * across, height: size.height * down };
      paste(resample(await readRegion(slide, level, box), size, "bilinear"), overview, x, y);
    }
  }
  return overview;
}

export function whitePicture({ width, height }: Size): Picture {
  return { width, height, pixels: new Uint8Array(width * height * 4).fill(255) };
}

/** Copies a picture onto another, with its top left corner at that place. What falls outside is left out. */
export function paste(picture: Picture, onto: Picture, left: number, top: number): void {
  const [first, end] = [Math.max(0, -left), Math.min(picture.width, onto.width - left)];
  if (end <= first) return;
  for (let y = Math.max(0, -top); y < Math.min(picture.height, onto.height - top); y++) {
    const row = picture.pixels.subarray((y * picture.width + first) * 4, (y * picture.width + end) * 4);
    onto.pixels.set(row, ((top + y) * onto.width + left + first) * 4);
  }
}
