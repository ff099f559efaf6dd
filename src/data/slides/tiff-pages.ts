// The pages of a TIFF file, read without their pixels, and which of them are the levels of a slide.
import type { GeoTIFF, ImageFileDirectory } from "geotiff";
import type { Size } from "../images/resample.js";
import type { Seekable } from "../../zip.js";
import { COARSEST_SLIDE } from "./slide.js";

export interface Page extends Size {
  /** Absent for a page that is stored in strips. */
  tileSize?: Size;
  description: string;
  tags: ImageFileDirectory;
}

/** The levels of a slide with a hundred focal planes fit in this. A damaged file's pages may run in a circle. */
const MOST_PAGES = 2048;
const MOST_TAG_BYTES = 2 ** 27;
/** The tag under which OME-TIFF keeps the smaller levels. */
const SUB_PAGES = 330;
/** Aperio names the picture on the second line of its description, and other scanners on the first. */
const NOT_TISSUE = /^(.*\r?\n)?(label|macro|thumbnail|overview)/i;
/** The bits of NewSubfileType that mark a mask, and Aperio's macro picture. */
const NOT_TISSUE_BITS = 0b1100;
const MICRONS_IN_UNIT: Record<string, number> = { nm: 1e-3, µm: 1, μm: 1, um: 1, mm: 1e3, cm: 1e4 };
/** By the values of ResolutionUnit: an inch, and a centimetre. */
const MICRONS_IN_RESOLUTION_UNIT: Record<number, number> = { 2: 25_400, 3: 10_000 };

export function isTiff(start: Uint8Array): boolean {
  return /^(II[*+]\0|MM\0[*+])/.test(String.fromCharCode(...start.subarray(0, 4)));
}

/** The pages in the file's order, each followed by its sub-pages, as far as the first that is damaged. */
export async function pagesOf(file: Seekable): Promise<{ pages: Page[]; isWhole: boolean }> {
  const library = await import("geotiff");
  const pages: Page[] = [];
  try {
    for await (const page of eachPage(library.GeoTIFF, file)) pages.push(page);
    return { pages, isWhole: true };
  } catch {
    // geotiff throws errors of many kinds at a damaged directory.
    return { pages, isWhole: false };
  }
}

async function* eachPage(reader: typeof GeoTIFF, file: Seekable): AsyncGenerator<Page> {
  const source = {
    fetch: (slices: { offset: number; length: number }[]) =>
      Promise.all(
        slices.map(async ({ offset, length }) => {
          if (length > MOST_TAG_BYTES || offset >= file.size)
            throw new RangeError("A tag lies past the end.");
          return new Uint8Array(await file.slice(offset, length)).buffer;
        }),
      ),
  };
  const { parser, firstIFDOffset, littleEndian } = await reader.fromSource(
    source as Parameters<typeof GeoTIFF.fromSource>[0],
  );
  // geotiff 3.0 takes the arrays that it loads later for little-endian, whatever the file is.
  parser.eager = !littleEndian;
  const waiting = [firstIFDOffset];
  const seen = new Set([0]);
  for (let offset = waiting.shift(); offset !== undefined; offset = waiting.shift()) {
    if (seen.has(offset)) continue;
    if (seen.add(offset).size > MOST_PAGES) throw new RangeError("It has too many pages.");
    const tags = await parser.parseFileDirectoryAt(offset);
    const [[width], [height], [tileWidth], [tileHeight]] = await Promise.all(
      ["ImageWidth", "ImageLength", "TileWidth", "TileLength"].map((name) => numbersOf(tags, name)),
    );
    const description = String((await tags.loadValue("ImageDescription")) ?? "");
    const tileSize = tileWidth && tileHeight ? { width: tileWidth, height: tileHeight } : undefined;
    if (width && height) yield { width, height, tileSize, description, tags };
    waiting.unshift(...(await numbersOf(tags, SUB_PAGES)), tags.nextIFDByteOffset);
  }
}

/** A tag's values, and none if the page lacks it. */
export async function numbersOf(tags: ImageFileDirectory, tag: string | number): Promise<number[]> {
  const value = (await tags.loadValue(tag as number)) as number | ArrayLike<number> | undefined;
  return typeof value === "number" ? [value] : Array.from(value ?? []);
}

/** The tiled pages that show the tissue, with the largest first. Those of one size keep the file's order. */
export async function tissuePages(pages: Page[]): Promise<Page[]> {
  const found: Page[] = [];
  for (const page of pages) {
    const [kind = 0] = await numbersOf(page.tags, "NewSubfileType");
    if (page.tileSize && !NOT_TISSUE.test(page.description) && !(kind & NOT_TISSUE_BITS)) found.push(page);
  }
  return found.sort((a, b) => b.width - a.width);
}

export function isAperio({ description }: Page): boolean {
  return description.startsWith("Aperio");
}

export function isPhilips({ description }: Page): boolean {
  return description.includes('ObjectType="DPUfsImport"');
}

/** Ventana's tiles overlap, by amounts that only OpenSlide works out. */
export function isVentana({ description }: Page): boolean {
  return /^level=\d+ mag=/.test(description);
}

/** The scale that the largest page states, in µm a pixel. A magnification such as 20× is no scale, and is not used. */
export async function micronsOf(page: Page): Promise<number | undefined> {
  const { description, tags } = page;
  const [, aperio = ""] = /\|\s*MPP\s*=\s*([\d.,]+)/.exec(description) ?? [];
  const [, ome] = /\bPhysicalSizeX="([^"]+)"/.exec(description) ?? [];
  const [, omeUnit = "µm"] = /\bPhysicalSizeXUnit="([^"]+)"/.exec(description) ?? [];
  // Philips lists the spacing of every level, in millimetres.
  const philips = Array.from(
    description.matchAll(/"DICOM_PIXEL_SPACING"[^>]*>(?:&quot;|")([\d.e-]+)/g),
    ([, spacing]) => 1000 * Number(spacing),
  );
  const [[pixels, units = 1], [unit = 2]] = await Promise.all(
    ["XResolution", "ResolutionUnit"].map((name) => numbersOf(tags, name)),
  );
  const fromResolution = (MICRONS_IN_RESOLUTION_UNIT[unit] * units) / pixels;
  return [
    Number(aperio.replace(",", ".")),
    Number(ome) * MICRONS_IN_UNIT[omeUnit],
    Math.min(...philips),
    // A coarser resolution is a printer's or a screen's, which programs write unasked.
    fromResolution < COARSEST_SLIDE ? fromResolution : NaN,
  ].find((microns) => microns > 0 && microns < Infinity);
}
