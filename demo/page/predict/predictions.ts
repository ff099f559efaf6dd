// The open model, the files given to it and its answers. One loop does the work, and heat maps come last.
import { batch, signal } from "@preact/signals";
import { proxy } from "comlink";
import type { PredictedImage } from "../../../src/workflows/steps/prediction-rows.js";
import type { PickedFile } from "../../worker/picked-files.js";
import type { Illustration, ModelFacts, Outcome } from "../../worker/predicting.js";
import { engine } from "../engine.js";
import { explain, inPageTerms } from "../messages.js";

export interface Prediction {
  file: PickedFile;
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
/** A model that learnt from boxes refuses images until the user says that they are cut alike. */
export const cropped = signal<boolean>();
export const cardLimit = signal(CARDS_AT_ONCE);
export const doing = signal<"opening" | "predicting" | "drawing">();
export const failure = signal("");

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
    else if (undrawn) await draw(undrawn);
    else return;
  }
}

async function open(opening: () => Promise<ModelFacts>): Promise<void> {
  [doing.value, openNext] = ["opening", undefined];
  model.value = await opening();
  waiting.value = [...predictions.value.map(({ file }) => file), ...waiting.value];
  forgetAnswers();
}

async function predict(files: PickedFile[]): Promise<void> {
  doing.value = "predicting";
  // A file waits until its row has come, so none is lost if the GPU fails.
  const take = (outcomes: Outcome[]): void => {
    const left = new Set(waiting.value);
    const wanted = outcomes.filter(({ at }) => left.delete(files[at]));
    batch(() => {
      waiting.value = [...left];
      refusals.value = [...refusals.value, ...wanted.flatMap(({ row }) => row.error ?? []).map(inPageTerms)];
      predictions.value = [
        ...predictions.value,
        ...wanted.filter(({ row }) => !row.error).map(({ at, row }) => ({ file: files[at], row })),
      ];
    });
  };
  const said = await engine.predict(files, proxy(take), { cropped: cropped.value });
  notes.value = [...notes.value, ...said];
}

async function draw(prediction: Prediction): Promise<void> {
  doing.value = "drawing";
  const illustration = await engine.illustrate(prediction.file);
  predictions.value = predictions.value.map((each) =>
    each === prediction ? { ...each, illustration } : each,
  );
}

function forgetAnswers(): void {
  [predictions.value, notes.value, cardLimit.value] = [[], [], CARDS_AT_ONCE];
}
