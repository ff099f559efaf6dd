// A case's most telling cells, frames or tiles, for `explain` and for the report.
import { groupBy } from "../../collections.js";
import type { ImageSource, Picture } from "../../data/dataset.js";
import { readInOrder } from "../../data/images/in-order.js";
import type { ImageReader } from "../../data/images/prepare.js";
import { isFeatureFile } from "../../data/slides/names.js";
import { InputError } from "../../errors.js";
import type { CaseAnswer } from "./case-answers.js";

export interface WeighedItem {
  item: ImageSource;
  /** What it adds to the log odds of the class explained. */
  evidence: number;
  attention?: number;
}

/** In the case's own order. */
export async function weighItems(
  items: ImageSource[],
  answer: CaseAnswer,
  label: number,
): Promise<WeighedItem[]> {
  const evidence = await answer.evidenceFor(label);
  return items.map((item, at) => ({ item, evidence: evidence[at], attention: answer.attention?.[at] }));
}

export function mostTellingFirst(weighed: WeighedItem[]): WeighedItem[] {
  return weighed.toSorted((a, b) => b.evidence - a.evidence);
}

/** The first few that have a picture, each with it as a square. */
export async function withPictures(
  reader: ImageReader,
  ranked: WeighedItem[],
  { count, side }: { count: number; side: number },
): Promise<(WeighedItem & { picture: Picture })[]> {
  const shown = ranked.filter(({ item }) => !isFeatureFile(item.path)).slice(0, count);
  // A video is decoded once for frames that come in order.
  const inOrder = shown.toSorted((a, b) => (a.item.frame ?? 0) - (b.item.frame ?? 0));
  const preprocessing = {
    imageSize: side,
    cropFraction: 1,
    cropMode: "squash",
    interpolation: "bicubic",
  } as const;
  const pictures = new Map<WeighedItem, Picture>();
  const sources = inOrder.map(({ item }) => item);
  for await (const { index, answer } of readInOrder(reader, sources, {
    views: { names: ["evaluation"], preprocessing },
  })) {
    if ("problem" in answer!) throw new InputError(answer.problem);
    pictures.set(inOrder[index], answer!.pictures[0]);
  }
  return shown.map((each) => ({ ...each, picture: pictures.get(each)! }));
}

/** The frames of each of the case's videos, and the tiles of each of its slides. */
export function byFile(weighed: WeighedItem[]): Record<"videos" | "slides", WeighedItem[][]> {
  const filesOf = (isPart: (item: ImageSource) => unknown): WeighedItem[][] => [
    ...groupBy(
      weighed.filter(({ item }) => isPart(item)),
      ({ item }) => item.path,
    ).values(),
  ];
  return { videos: filesOf(({ time }) => time !== undefined), slides: filesOf(({ isTile }) => isTile) };
}

export function timelineOf(frames: WeighedItem[]): { time: number; evidence: number }[] {
  return frames.map(({ item, evidence }) => ({ time: item.time!, evidence })).sort((a, b) => a.time - b.time);
}
