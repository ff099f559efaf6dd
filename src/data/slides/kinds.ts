// Tells a whole slide from a picture, and says what reads it.
import { InputError } from "../../errors.js";
import { damaged } from "../images/refusals.js";
import type { Files } from "../sources/files.js";
import type { Seekable } from "../../zip.js";
import { isDicomSlide, SOP_CLASS_BYTES } from "./dicom-slides.js";
import { hasSlideExtension, isClosedSlide, needsOpenSlide } from "./names.js";
import {
  isAperio,
  isPhilips,
  isTiff,
  isVentana,
  micronsOf,
  type Page,
  pagesOf,
  tissuePages,
} from "./tiff-pages.js";

export { isFeatureFile } from "./names.js";

export type SlideKind =
  | { reader: "tiff"; file: Seekable; pages: Page[] }
  | { reader: "openslide" | "none" }
  | { reader: "damaged"; fault: InputError };

/** A tiled TIFF within this side is a picture, unless it has both a pyramid and a microscope's scale. */
const LONGEST_PICTURE_SIDE = 2048;
/** A tiled TIFF with neither is a picture up to this many pixels, which is more than most cameras take. */
const MOST_PICTURE_PIXELS = 64e6;

/** `hasScale` says that the user gave it one. A file that cannot be opened is a slide only if its name says so. */
export async function isSlide(files: Files, path: string, hasScale: boolean = false): Promise<boolean> {
  if (hasSlideExtension(path)) return true;
  return slideKindOf(files, path, hasScale).then(Boolean, (error) => {
    if (error instanceof InputError) return false;
    throw error;
  });
}

/** Undefined for a file that is no slide. */
export async function slideKindOf(
  files: Files,
  path: string,
  hasScale: boolean,
): Promise<SlideKind | undefined> {
  const start = await files.read(path, SOP_CLASS_BYTES);
  if (isClosedSlide(path)) return { reader: "none" };
  if (needsOpenSlide(path) || isDicomSlide(start)) return { reader: "openslide" };
  const isNamed = hasSlideExtension(path);
  if (!isTiff(start))
    return isNamed ? { reader: "damaged", fault: damaged("it does not start as a slide does") } : undefined;

  const file = await files.open(path);
  const { pages: all, isWhole } = await pagesOf(file);
  if (all.some(isVentana)) return { reader: "openslide" };
  const pages = await tissuePages(all);
  if (!isNamed && !(await looksLikeSlide(pages, hasScale))) return undefined;
  if (isWhole && pages.length > 0) return { reader: "tiff", file, pages };
  return { reader: "damaged", fault: damaged(isWhole ? "it has no tiled page" : "it is cut short") };
}

async function looksLikeSlide(pages: Page[], hasScale: boolean): Promise<boolean> {
  if (pages.length === 0) return false;
  const [largest] = pages;
  const { width, height } = largest;
  if (hasScale || isAperio(largest) || isPhilips(largest) || width * height > MOST_PICTURE_PIXELS)
    return true;
  const signs = [
    Math.max(width, height) > LONGEST_PICTURE_SIDE,
    pages.some((page) => page.width < width),
    (await micronsOf(largest).catch(() => undefined)) !== undefined,
  ];
  return signs.filter(Boolean).length >= 2;
}
