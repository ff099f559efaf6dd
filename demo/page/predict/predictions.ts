// The open model, the files given to it and its answers. One loop does the work, and heat maps come last.
import { batch, signal } from "@preact/signals";
import { proxy } from "comlink";
import { distinct } from "../../../src/collections.js";
import type { PredictedImage } from "../../../src/workflows/steps/prediction-rows.js";
import type { PickedFile } from "../../worker/picked-files.js";
import type { Illustration, ModelFacts, PredictChoice } from "../../worker/predicting.js";
import type { Outcome } from "../../worker/prediction-calls.js";
import { engine } from "../engine.js";
import { explain, inPageTerms } from "../messages.js";

export interface Prediction {
  /** One, unless the answer is for a folder. */
  files: PickedFile[];
  row: PredictedImage;
  illustration?: Illustration;
}

const CARDS_AT_ONCE = 24;

export const model = signal<ModelFacts>();
/** Each file given so far is in one of these four. */
export const waiting = signal<PickedFile[]>([]);
export const predictions = signal<Prediction[]>([]);
export const refusals = signal<string[]>([]);
export const notImages = signal<string[]>([]);

/** What the workflow said of the images as a whole. */
export const notes = signal<string[]>([]);
export const choice = signal<PredictChoice>({});
export const cardLimit = signal(CARDS_AT_ONCE);
export const doing = signal<"opening" | "predicting" | "drawing">();
export const failure = signal("");

/** Rows that arrive after Clear was pressed are dropped. */
let clearings = 0;
let openNext: (() => Promise<ModelFacts>) | undefined;

/** Images that were given before are predicted again, by the new model. */
export function switchModel(open: () => Promise<ModelFacts>): void {
  openNext = open;
  void engine.stopPredicting();
  catchUp();
}

export async function addImages(files: PickedFile[]): Promise<void> {
  const { images, others } = await engine.imagesAmong(files);
  waiting.value = [...waiting.value, ...images];
  notImages.value = [...notImages.value, ...others];
  catchUp();
}

export function showMore(): void {
  cardLimit.value += CARDS_AT_ONCE;
  catchUp();
}

export function clearImages(): void {
  clearings++;
  void engine.stopPredicting();
  batch(() => {
    waiting.value = refusals.value = notImages.value = [];
    forgetAnswers();
  });
}

/** Does whatever is left to do, unless that is under way. After a failure, this tries again. */
export function catchUp(): void {
  if (doing.value) return;
  failure.value = "";
  work()
    .catch((error: unknown) => (failure.value = explain(error)))
    .finally(() => (doing.value = undefined));
}

async function work(): Promise<void> {
  for (;;) {
    const undrawn = predictions.value.slice(0, cardLimit.value).find(({ illustration }) => !illustration);
    if (openNext) await open(openNext);
    else if (model.value && waiting.value.length > 0) await predict(waiting.value);
    else if (undrawn && !model.value!.answersForCases) await draw(undrawn);
    else return;
  }
}

async function open(opening: () => Promise<ModelFacts>): Promise<void> {
  [doing.value, openNext] = ["opening", undefined];
  model.value = await opening();
  waiting.value = distinct([...predictions.value.flatMap(({ files }) => files), ...waiting.value]);
  forgetAnswers();
}

async function predict(files: PickedFile[]): Promise<void> {
  doing.value = "predicting";
  const clearingsBefore = clearings;
  // A file waits until its row has come, so none is lost if the GPU fails.
  const take = (outcomes: Outcome[]): void => {
    if (clearings !== clearingsBefore) return;
    const left = new Set(waiting.value);
    for (const { of } of outcomes) for (const at of of) left.delete(files[at]);
    batch(() => {
      waiting.value = [...left];
      refusals.value = [
        ...refusals.value,
        ...outcomes.flatMap(({ row }) => row.error ?? []).map(inPageTerms),
      ];
      predictions.value = [
        ...predictions.value,
        ...outcomes
          .filter(({ row }) => row.probabilities)
          .map(({ of, row }) => ({ files: of.map((at) => files[at]), row })),
      ];
    });
  };
  const said = await engine.predict(files, proxy(take), choice.value);
  if (clearings === clearingsBefore) notes.value = [...notes.value, ...said];
}

async function draw(prediction: Prediction): Promise<void> {
  doing.value = "drawing";
  const illustration = await engine.illustrate(prediction.row.image, prediction.files);
  predictions.value = predictions.value.map((each) =>
    each === prediction ? { ...each, illustration } : each,
  );
}

function forgetAnswers(): void {
  [predictions.value, notes.value, cardLimit.value] = [[], [], CARDS_AT_ONCE];
}
