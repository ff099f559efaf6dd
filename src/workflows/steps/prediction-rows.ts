// What `predict` gives, and its CSV form.
import { stringify } from "csv-stringify/browser/esm/sync";
import { answerOf, forMeanOf, NOT_SURE } from "../../evaluate/decision.js";
import type { Prediction } from "../../evaluate/predictor.js";
import type { StoredModel } from "../../models/stored.js";
import { counted } from "../../phrases.js";

type Model = Pick<StoredModel, "classes" | "decision">;

interface Answer {
  /** Null, like the probabilities, if nothing could be read. */
  label: string | null;
  /** By the name of the class. */
  probabilities: Record<string, number> | null;
  /** The label, or "not sure". Only a model that may abstain gives it. */
  answer?: string;
  /** What the model's head reads, if asked for. */
  features?: number[];
  /** What could not be read, and why. */
  error?: string;
}

export interface PredictedImage extends Answer {
  /** Its path. A frame of a video is `clip.mp4#frame=31`. */
  image: string;
  /** When that frame appears, in seconds from the first. */
  time?: number;
  group?: string;
  /** As `x,y,w,h`. */
  box?: string;
  /** Whether it is unlike the images that the model learnt from. Absent if the model cannot tell. */
  unlike?: boolean;
  /** Its out-of-distribution score, where 1 is the cut-off. */
  unlikeness?: number;
}

export interface PredictedGroup extends Answer {
  group: string;
  /** How many images or frames were averaged. */
  images: number;
  /** How many of those are unlike the images that the model learnt from. Absent if the model cannot tell. */
  unlikeImages?: number;
}

export type PredictionRow = PredictedImage | PredictedGroup;

export function answerFor(
  model: Model,
  prediction?: Pick<Prediction, "probabilities"> & Partial<Prediction>,
): Answer {
  if (!prediction) return { label: null, probabilities: null };
  const { probabilities, features } = prediction;
  const { label, sure } = answerOf(model, probabilities);
  return {
    label,
    probabilities: Object.fromEntries(model.classes.map((name, index) => [name, probabilities[index]])),
    ...(mayAbstain(model) && { answer: sure ? label : NOT_SURE }),
    ...(features && { features }),
  };
}

/** A row's keys for an out-of-distribution score. */
export function outOfDistributionKeys(score?: number): Pick<PredictedImage, "unlike" | "unlikeness"> {
  return score === undefined ? {} : { unlike: score > 1, unlikeness: score };
}

function mayAbstain({ decision }: Model): boolean {
  return decision?.abstainBelow !== undefined;
}

/** The mean of a group's predictions, taken as they come. */
export class GroupMean {
  private images = 0;
  private failures = 0;
  private firstError?: string;
  private unlikeImages?: number;
  private readonly sums: Prediction = { probabilities: [], features: [] };

  add({ probabilities, features = [] }: Partial<Prediction>, error?: string, unlike?: boolean): void {
    if (unlike !== undefined) this.unlikeImages = (this.unlikeImages ?? 0) + Number(unlike);
    this.firstError ??= error;
    if (!probabilities) return void this.failures++;
    this.images++;
    probabilities.forEach(
      (value, at) => (this.sums.probabilities[at] = (this.sums.probabilities[at] ?? 0) + value),
    );
    features.forEach((value, at) => (this.sums.features[at] = (this.sums.features[at] ?? 0) + value));
  }

  row(group: string, model: Model): PredictedGroup {
    const { images, failures, firstError, unlikeImages, sums } = this;
    const [probabilities, features] = [sums.probabilities, sums.features].map((values) =>
      values.map((sum) => sum / images),
    );
    const mean =
      images > 0 ? { probabilities, features: features.length > 0 ? features : undefined } : undefined;
    const error = failures > 0 && {
      error: `Left out ${counted(failures, "image")} that could not be read. ${firstError}`,
    };
    return {
      group,
      ...answerFor({ ...model, decision: forMeanOf(images, model.decision) }, mean),
      images,
      ...error,
      ...(unlikeImages !== undefined && { unlikeImages }),
    };
  }
}

/** What the rows of one call hold. It is known before the first of them, as a header must be. */
export interface RowShape {
  model: Model;
  byGroup?: boolean;
  groups?: boolean;
  boxes?: boolean;
  /** Whether some may be frames of a film. */
  times?: boolean;
  /** How many each row has. */
  features?: number;
  /** Whether they say which images are unlike those that the model learnt from. */
  likeness?: boolean;
}

/** The columns, in order. An object could not keep it, since it puts names such as "2" first. */
export class PredictionsCsv {
  private readonly columns: [
    heading: string,
    cellOf: (row: Partial<PredictedImage & PredictedGroup>) => unknown,
  ][];

  constructor({ model, byGroup, groups, boxes, times, features = 0, likeness }: RowShape) {
    type Columns = PredictionsCsv["columns"];
    const plain = (name: keyof PredictedImage | "images", wanted: unknown = true): Columns =>
      wanted ? [[name, (row) => row[name]]] : [];
    const unlike: Columns = byGroup
      ? [["unlike_images", (row) => row.unlikeImages]]
      : [
          ["unlike", (row) => (row.unlike === undefined ? undefined : Number(row.unlike))],
          ["unlikeness", (row) => row.unlikeness?.toFixed(3)],
        ];
    this.columns = [
      ...plain(byGroup ? "group" : "image"),
      ...plain("label"),
      ...model.classes.map((name): Columns[number] => [
        `p_${name}`,
        (row) => row.probabilities?.[name].toFixed(6),
      ]),
      ...plain("answer", mayAbstain(model)),
      ...(byGroup ? plain("images") : [...plain("group", groups ?? false), ...plain("box", boxes ?? false)]),
      ...plain("error"),
      ...Array.from({ length: features }, (_, at): Columns[number] => [
        `feature_${at}`,
        (row) => row.features && Number(row.features[at].toPrecision(7)),
      ]),
      ...(likeness ? unlike : []),
      ...plain("time", Boolean(times) && !byGroup),
    ];
  }

  header(): string {
    return csvOf([this.columns.map(([heading]) => heading)]);
  }

  lines(rows: PredictionRow[]): string {
    return csvOf(rows.map((row) => this.columns.map(([, cellOf]) => cellOf(row))));
  }
}

/** Text that a spreadsheet would take for a formula gets a mark in front, and a negative number does not. */
function csvOf(rows: unknown[][]): string {
  const number = (value: number): { value: string; escape_formulas: boolean } => ({
    value: String(value),
    escape_formulas: false,
  });
  return stringify(rows, { escape_formulas: true, cast: { number } });
}
