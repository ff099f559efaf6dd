import { InputError } from "../../errors.js";
import type { Seekable } from "../../zip.js";
import { isDicom, OPENING_BYTES } from "../images/formats.js";
import { byCodePoint } from "../labels.js";
import { isDicomSlide, SERIES_BYTES, seriesOf, SOP_CLASS_BYTES } from "../slides/dicom-slides.js";
import { hasSlideExtension, isFeatureFile } from "../slides/names.js";
import type { FoundImage } from "./listing.js";

export type FileKind = "file" | "folder";

/** A disk, or the files given to a page. What cannot be read throws an InputError that starts with its path. */
export interface Files {
  /** Undefined when nothing is there. */
  kind(path: string): Promise<FileKind | undefined>;
  list(folder: string): Promise<{ name: string; kind: FileKind }[]>;
  /** One spelling for a path, however it is reached. */
  resolve(this: void, path: string): string;
  /** All of the file, or no more than its first `length` bytes. */
  read(path: string, length?: number): Promise<Uint8Array<ArrayBuffer>>;
  /** For a file that is too large to read whole. */
  open(path: string): Promise<Seekable>;
}

export const IMAGE_KINDS = "PNG, JPEG, BMP, TIFF, WebP, DICOM, video, slide or HDF5";

const SYSTEM_CLUTTER = /^(\..*|__MACOSX|Thumbs\.db|desktop\.ini|DICOMDIR)$/i;
const STILL_EXTENSION = /\.(png|jpe?g|jfif|bmp|tiff?|btf|tf8|webp|gif)$/i;
const DICOM_EXTENSION = /\.(dcm|dicom|ima)$/i;
const VIDEO_EXTENSION = /\.(mp4|m4v|mov|avi|mkv|webm|mpe?g|m2ts|mts|wmv)$/i;
/** What phones and cameras also save. These are refused by name, and never passed over as clutter. */
const UNREADABLE_PHOTO_EXTENSION =
  /\.(hei[cf]|hif|avif|jxl|jp2|j2k|dng|cr[23]|nef|arw|orf|raf|rw2|p[bgp]m|psd|tga)$/i;
const SHEET_EXTENSION = /\.(csv|tsv|txt|xls[xm]?)$/i;
const ARCHIVE_EXTENSION = /\.(zip|7z|rar|tar|tgz|tar\.\w+)$/i;
/** DICOM files often have no extension, or are named by an id that ends in a dot and a number. */
const NO_EXTENSION = /(^|[\\/])[^.\\/]*$|\.\d+$/;

export function isVideo(name: string): boolean {
  return VIDEO_EXTENSION.test(name);
}

/** An ordinary picture, and neither DICOM nor video. */
export function isStill(name: string): boolean {
  return STILL_EXTENSION.test(name);
}

export function isUnreadablePhoto(name: string): boolean {
  return UNREADABLE_PHOTO_EXTENSION.test(name);
}

export function isSheet(name: string): boolean {
  return SHEET_EXTENSION.test(name);
}

export function isZip(name: string): boolean {
  return /\.zip$/i.test(name);
}

export function isArchive(name: string): boolean {
  return ARCHIVE_EXTENSION.test(name);
}

export function hasImageExtension(name: string): boolean {
  return isStill(name) || DICOM_EXTENSION.test(name) || isVideo(name) || isSlideOrFeatures(name);
}

function isSlideOrFeatures(name: string): boolean {
  return hasSlideExtension(name) || isFeatureFile(name);
}

export function mayBeImage(name: string): boolean {
  return hasImageExtension(name) || NO_EXTENSION.test(name);
}

/** Whether its kind of file may hold several frames. */
export function mayBeFilm(name: string): boolean {
  return isStill(name) ? /\.(gif|webp)$/i.test(name) : mayBeImage(name) && !isSlideOrFeatures(name);
}

/** By its extension, or else by how a DICOM file opens. */
export async function isImageFile(files: Files, path: string): Promise<boolean> {
  if (hasImageExtension(path)) return true;
  return files.read(path, OPENING_BYTES).then(isDicom, () => false);
}

/** The name without an image's extension. */
export function stemOf(name: string): string {
  return hasImageExtension(name) || isUnreadablePhoto(name) ? name.slice(0, name.lastIndexOf(".")) : name;
}

export function inFolder(folder: string, ...names: string[]): string {
  return folder + (folder === "" || /[\\/]$/.test(folder) ? "" : "/") + names.join("/");
}

/** A path's folder, with its closing separator, and its last name. */
export function splitPath(path: string): [folder: string, name: string] {
  const whole = path.replace(/[\\/]+$/, "");
  const cut = Math.max(whole.lastIndexOf("/"), whole.lastIndexOf("\\")) + 1;
  return [whole.slice(0, cut), whole.slice(cut)];
}

/** Every file below a folder, up to `most`, as the names that lead to it, in the same order on every system. */
export async function walk(files: Files, root: string, most: number = Infinity): Promise<string[][]> {
  const found: string[][] = [];
  async function visit(route: string[]): Promise<void> {
    const entries = await files.list(inFolder(root, ...route));
    entries.sort((a, b) => byCodePoint(a.name.normalize(), b.name.normalize()));
    for (const { name, kind } of entries) {
      if (found.length >= most) return;
      if (SYSTEM_CLUTTER.test(name)) continue;
      if (kind === "folder") await visit([...route, name]);
      else found.push([...route, name]);
    }
  }
  await visit([]);
  return found;
}

/**
 * Sorts every file below a folder into images and others. A photograph that cannot be read counts as an image, to be
 * refused in its turn, unless a readable copy lies beside it.
 */
export async function survey(
  files: Files,
  root: string,
  isWanted: (file: FoundImage) => boolean = () => true,
): Promise<{ images: FoundImage[]; others: string[] }> {
  const all = (await walk(files, root)).map((route) => ({
    path: inFolder(root, ...route),
    folders: route.slice(0, -1),
    name: route.at(-1)!,
  }));
  const readable = new Set(all.filter(({ name }) => isStill(name)).map(({ path }) => stemOf(path)));
  const images: FoundImage[] = [];
  const others: string[] = [];
  for (const file of all) {
    const { path } = file;
    const hasCopy = (): boolean => readable.has(path) || readable.has(stemOf(path));
    if (isWanted(file) && (isUnreadablePhoto(path) ? !hasCopy() : await isImageFile(files, path)))
      images.push(file);
    else others.push(path);
  }
  return { images: await oneForEachSlide(files, images), others };
}

/** The files of a DICOM slide are one slide, which the first of them stands for. */
async function oneForEachSlide(files: Files, images: FoundImage[]): Promise<FoundImage[]> {
  const kept: FoundImage[] = [];
  const slides = new Set<string>();
  for (const image of images) {
    const { path, folders } = image;
    const start = (length: number): Promise<Uint8Array> =>
      files.read(path, length).catch(() => new Uint8Array());
    const mayBeDicom = DICOM_EXTENSION.test(path) || !hasImageExtension(path);
    if (mayBeDicom && isDicomSlide(await start(SOP_CLASS_BYTES))) {
      const slide = [...folders, seriesOf(await start(SERIES_BYTES)) ?? path].join("/");
      if (slides.has(slide)) continue;
      slides.add(slide);
    }
    kept.push(image);
  }
  return kept;
}

/** The paths of the images below a folder, in order. One that has none is an error. */
export async function imagesIn(files: Files, folder: string): Promise<string[]> {
  const images = (await survey(files, folder)).images.map(({ path }) => path);
  if (images.length > 0) return images;
  throw new InputError(`${folder} holds no ${IMAGE_KINDS} files. Give a folder with some.`);
}

/** How the name of a picture from `explain` ends. */
export const MAP_FILE: RegExp = /\.(attention|tiles|items|grad-cam(\.[\w-]+)?)\.png$/;
