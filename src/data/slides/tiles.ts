// What the jobs ask of a whole slide: its tiles, and an overview.
import { InputError } from "../../errors.js";
import type { ImageSource, Picture, ViewPreprocessing } from "../dataset.js";
import type { ImageReader, ImageRequest, Pictures } from "../images/prepare.js";
import type { SlideFacts } from "./slide.js";

export interface SlideTiles {
  digest: string;
  /** Those with tissue, row by row. */
  tiles: ImageSource[];
  /** What the user should be told of how it was read. */
  notes: string[];
}

/** Finds the tiles from a coarse level, without decoding them. A slide that cannot be used throws an InputError. */
export async function tilesOf(
  reader: ImageReader,
  source: ImageSource,
  preprocessing: ViewPreprocessing,
): Promise<SlideTiles> {
  const { digest, slide, tiles = [] } = await answerFor(reader, source, { survey: { tiles: preprocessing } });
  return {
    digest,
    tiles: tiles.map((box) => ({ ...source, box, isTile: true, digest })),
    notes: focalPlaneNotes(source.path, slide),
  };
}

/** The whole of the slide that the source names, or is a tile of. */
export async function readOverview(
  reader: ImageReader,
  source: ImageSource,
  longestSide: number,
): Promise<{ picture: Picture; slide: SlideFacts }> {
  const { pictures, slide } = await answerFor(reader, source, { survey: { overview: longestSide } });
  if (!slide) throw new InputError(`${source.path} is not a slide.`);
  return { picture: pictures[0], slide };
}

/** The one answer to a request about a whole file. */
export async function answerFor(
  { prepareAll }: ImageReader,
  { path, tiling }: ImageSource,
  request: Pick<ImageRequest, "survey" | "features">,
): Promise<Pictures> {
  for await (const [, answer] of prepareAll([{ ...request, path, cuts: [{ tiling }] }])) {
    if ("problem" in answer) throw new InputError(answer.problem);
    return answer;
  }
  throw new Error(`Nothing was read from ${path}.`);
}

export function focalPlaneNotes(path: string, slide?: SlideFacts): string[] {
  const plane = slide?.focalPlane;
  return plane ? [`Read focal plane ${plane.read} of ${plane.of} of ${path}.`] : [];
}
