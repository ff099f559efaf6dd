// Whether a set of images, as a whole, lies further out than the model's own. Another stain or camera moves every
// image a little, and few of them past the cut-off.
import type { OutOfDistribution, StoredModel } from "../../models/stored.js";
import { counted, oneIn } from "../../phrases.js";
import { mean, type GroupedCase } from "../cases.js";
import { shareBelow } from "./fit.js";

/** Any two sets differ a little, and a large set would show it. A shift is called one only from this AUC. */
const LEAST_AUC = 0.65;
/** How many standard errors above 0.5 the AUC must also lie. */
const STANDARD_ERRORS = 2;

export interface Shift {
  images: number;
  /** How many of them are past the cut-off. */
  unlikeImages: number;
  /** The chance that one of them scores higher than an unseen image of the model's own kind. 0.5 is no shift. */
  auc: number | null;
  shifted: boolean;
}

/** Nothing if the model has no statistics, or the cases were predicted without them. */
export function shiftTestOf(
  { likeness }: Pick<StoredModel, "likeness">,
  cases: GroupedCase[],
): ShiftTest | undefined {
  if (!likeness || cases.some(({ outOfDistribution }) => outOfDistribution === undefined)) return undefined;
  const test = new ShiftTest(likeness);
  for (const { outOfDistribution, group } of cases) test.add(outOfDistribution!, group);
  return test;
}

/** Takes scores as they come, and keeps two numbers for each group. */
export class ShiftTest {
  private images = 0;
  private unlikeImages = 0;
  private readonly ranks = new Map<string, { total: number; count: number }>();

  constructor(private readonly statistics: Pick<OutOfDistribution, "usual" | "falseAlarms">) {}

  add(score: number, group: string): void {
    this.images++;
    if (score > 1) this.unlikeImages++;
    const { usual } = this.statistics;
    if (!usual) return;
    const { total, count } = this.ranks.get(group) ?? { total: 0, count: 0 };
    this.ranks.set(group, { total: total + shareBelow(usual.scores, [score]), count: count + 1 });
  }

  /** Mann and Whitney's test, in which a group counts once, however many images it has. */
  result(): Shift {
    const [{ images, unlikeImages, ranks }, { usual }] = [this, this.statistics];
    if (!usual || ranks.size === 0) return { images, unlikeImages, auc: null, shifted: false };
    const auc = mean([...ranks.values()].map(({ total, count }) => total / count));
    const error = Math.sqrt((1 / ranks.size + 1 / usual.groups) / 12);
    return { images, unlikeImages, auc, shifted: auc >= Math.max(LEAST_AUC, 0.5 + STANDARD_ERRORS * error) };
  }

  /** A sentence for the images that are past the cut-off, if any are. */
  flagged(): string[] {
    const { images, unlikeImages } = this;
    if (unlikeImages === 0) return [];
    return [
      `Unlike those that the model learnt from, so that its answer may mean nothing: ${unlikeImages} of ${counted(images, "image")}. ` +
        `Of images like its own, about ${oneIn(this.statistics.falseAlarms)} is flagged by chance.`,
    ];
  }

  /** A sentence for the whole set, if it has shifted. */
  warnings(): string[] {
    const { shifted, auc } = this.result();
    if (!shifted) return [];
    return [
      `As a whole, these images have shifted from those that the model learnt from (AUC ${auc!.toFixed(2)}, where 0.5 is no shift), ` +
        "as another stain, camera or clinic would. Its threshold and its earlier scores may not hold for them.",
    ];
  }
}
