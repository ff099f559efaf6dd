// How a model that learns from a data set should cut slides, so that their tiles are like its own pictures.
import { option } from "../../errors.js";
import type { ImageSource, Tiling, ViewPreprocessing } from "../dataset.js";
import { readInOrder } from "../images/in-order.js";
import type { ImageReader, Pictures } from "../images/prepare.js";
import type { Entry } from "../sources/listing.js";
import { DEFAULT_MICRONS } from "./slide.js";
import { viewedSide } from "./tiling.js";

export type LearntTiling = Pick<Tiling, "microns" | "tileSize">;
type Facts = Pick<Pictures, "size" | "slide">;

/** So many pictures are measured, spread evenly over the data. */
const MEASURED = 33;

/**
 * Whole slides were cut as the options say. Other pictures give the middle one of their shorter sides, and have a
 * scale only if the user gave one or they are tiles of a slide. `factsOf` knows those that are already decoded.
 */
export async function learntTiling(
  reader: ImageReader,
  entries: Entry[],
  factsOf: (source: ImageSource) => Facts | undefined,
  options: LearntTiling & { preprocessing: ViewPreprocessing; hasSlides: boolean },
): Promise<LearntTiling> {
  const { preprocessing, hasSlides } = options;
  if (hasSlides)
    return {
      microns: options.microns ?? DEFAULT_MICRONS,
      tileSize: options.tileSize ?? viewedSide(preprocessing),
    };

  const usable = entries.filter(({ problems, whole }) => problems.length === 0 && !whole);
  const step = Math.ceil(usable.length / MEASURED);
  const sources = usable.filter((_, at) => at % step === 0).map(({ sample }) => sample.image);
  const facts = sources.map(factsOf);
  const skimmed = sources.map((source, at) =>
    facts[at] || source.digest === undefined ? undefined : source,
  );
  for await (const { index, answer } of readInOrder(reader, skimmed, { views: { names: [], preprocessing } }))
    if (answer && !("problem" in answer)) facts[index] = answer;

  const microns = options.microns ?? median(facts.flatMap((each) => each?.slide?.microns ?? []));
  const sides = facts.flatMap((each, at) => {
    if (!each) return [];
    const { width, height } = sources[at].box ?? each.size;
    return Math.min(width, height) * (each.slide?.microns ? each.slide.microns / microns! : 1);
  });
  const side = median(sides);
  return { ...(microns && { microns }), ...(side && { tileSize: Math.max(1, Math.round(side)) }) };
}

export function describeTiling({ microns, tileSize }: LearntTiling): string {
  return `Slides are cut into tiles of ${tileSize} pixels at ${microns} µm a pixel; ${option("microns")} sets the scale.`;
}

function median(values: number[]): number | undefined {
  return values.sort((a, b) => a - b)[values.length >> 1];
}
