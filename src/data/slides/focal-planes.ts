// OpenSlide reads one focal plane of a slide and does not say whether there are more, so they are counted here.
import { distinct } from "../../collections.js";
import type { Files } from "../sources/files.js";
import { dicomFocalPlanes, isDicomSlide, SERIES_BYTES } from "./dicom-slides.js";
import type { SlideFacts } from "./slide.js";
import { isTiff, numbersOf, pagesOf } from "./tiff-pages.js";

/** Hamamatsu's tags: a page's magnification, which is negative for the macro picture, and its depth in nanometres. */
const [NDPI_MAGNIFICATION, NDPI_DEPTH] = [65421, 65424];

/** Undefined for a slide with one plane. */
export async function focalPlaneOf(files: Files, path: string): Promise<SlideFacts["focalPlane"]> {
  const start = await files.read(path, SERIES_BYTES);
  let plane = { read: 1, of: 1 };
  if (isDicomSlide(start)) plane = { read: 1, of: dicomFocalPlanes(start) };
  else if (isTiff(start)) plane = await ndpiPlane(files, path);
  else if (/\.vm[su]$/i.test(path)) plane.of = countIn(start, /^NoLayers\s*=\s*(\d+)/m);
  else if (/\.mrxs$/i.test(path)) {
    const settings = await files.read(`${path.slice(0, -".mrxs".length)}/Slidedat.ini`).catch(() => start);
    const [, layer] =
      /^(HIER_\d+)_NAME\s*=\s*Microscope focus level/m.exec(new TextDecoder().decode(settings)) ?? [];
    if (layer) plane.of = countIn(settings, new RegExp(`^${layer}_COUNT\\s*=\\s*(\\d+)`, "m"));
  }
  return plane.of > 1 ? plane : undefined;
}

function countIn(settings: Uint8Array, line: RegExp): number {
  return Number(line.exec(new TextDecoder().decode(settings))?.[1] ?? 1);
}

/** OpenSlide reads the plane at depth 0, which is the one that the scanner focused on. */
async function ndpiPlane(files: Files, path: string): Promise<{ read: number; of: number }> {
  const depths = [0];
  // Past 4 GiB an NDPI file is no longer a TIFF file, and only the pages before that can be counted.
  for (const { tags } of (await pagesOf(await files.open(path))).pages) {
    const [magnification] = await numbersOf(tags, NDPI_MAGNIFICATION);
    if (magnification > 0) depths.push(...(await numbersOf(tags, NDPI_DEPTH)));
  }
  const planes = distinct(depths).sort((a, b) => a - b);
  return { read: planes.indexOf(0) + 1, of: planes.length };
}
