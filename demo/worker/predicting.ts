import { parseImageName, type Picture, type ViewPreprocessing } from "../../src/data/dataset.js";
import { readPicture } from "../../src/data/images/prepare.js";
import { viewOf } from "../../src/data/images/views.js";
import { isSheet } from "../../src/data/sources/files.js";
import { InputError } from "../../src/errors.js";
import { preprocessingOf } from "../../src/evaluate/classifier.js";
import { Explainer, type HeatMap } from "../../src/evaluate/heat-maps.js";
import type { Device } from "../../src/gpu/device.js";
import { decodeSafetensors } from "../../src/models/io/safetensors.js";
import { describeArchitecture } from "../../src/models/layout.js";
import type { StoredModel } from "../../src/models/stored.js";
import type { JobEvent } from "../../src/workflows/events.js";
import type { Platform } from "../../src/workflows/platform.js";
import { predict as predictOn, type PredictOptions } from "../../src/workflows/predict.js";
import {
  type PredictedImage,
  type PredictionRow,
  PredictionsCsv,
} from "../../src/workflows/steps/prediction-rows.js";
import { openGpu } from "./device.js";
import { readModel } from "./model-files.js";
import { type PickedFile, readPicked } from "./picked-files.js";
import { browserPlatform } from "./platform.js";
import { callsFor, type Outcome } from "./prediction-calls.js";
import { withLongSide } from "./thumbnails.js";

export interface ModelFacts extends Pick<StoredModel, "classes" | "decision" | "reading"> {
  architecture: string;
  parameters: number;
  /** Whether it gives one answer for a folder or a slide, and so has no heat map of one image. */
  answersForCases: boolean;
  preprocessing: ViewPreprocessing;
  /** The share of images like its own that it calls unlike. Absent if it cannot tell. */
  falseAlarms?: number;
}

/** How the user's images are to be read, where the model cannot know. */
export type PredictChoice = Pick<PredictOptions, "cropped" | "microns" | "tileSize" | "slideMicrons">;

export interface Illustration {
  picture: Picture;
  maps: HeatMap[];
}

interface Session {
  device: Device;
  explainer?: Explainer;
}

const PREVIEW_SIDE = 320;

/** The model stays on the host too, so that a new device can take over from one that was lost. */
let model: StoredModel;
let session: Session | undefined;
let stopper = new AbortController();

export async function openModel(files: PickedFile[]): Promise<ModelFacts> {
  const chosen = await readModel(files);
  if (!chosen.notes) return adopt(chosen);
  throw new InputError(
    "A bare file of weights records neither its classes nor its preprocessing. Start from it under Train, or open a model's folder.",
  );
}

export function fromBase64(text: string): Blob {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return new Blob([bytes]);
}

/** Opens what `lumengrad export` put in its page. */
export async function openPackedModel(rest: Omit<StoredModel, "weights">, blob: Blob): Promise<ModelFacts> {
  const path = "The model in this file";
  return adopt({ ...rest, weights: decodeSafetensors(await readPicked({ path, blob }), path).weights });
}

function adopt(next: StoredModel): ModelFacts {
  const { architecture, classes, decision, weights } = next;
  if (classes.length === 0)
    throw new InputError("This model is a backbone with no classes. Fine-tune it first, under Train.");
  closeSession();
  model = next;
  const parameters = [...weights.values()].reduce((sum, { values }) => sum + values.length, 0);
  return {
    architecture: describeArchitecture(architecture),
    parameters,
    answersForCases: next.pooling !== undefined,
    classes,
    decision,
    reading: next.reading,
    preprocessing: preprocessingOf(next),
    falseAlarms: next.likeness?.falseAlarms,
  };
}

/**
 * Hands over each file's row as it is done. One that cannot be read does not hold up the others. A model that
 * learnt from crops refuses them all, unless the user has said that they are `cropped`. It gives the workflow's
 * notes on the images as a whole.
 */
export async function predict(
  files: PickedFile[],
  onDone: (outcomes: Outcome[]) => unknown,
  choice: PredictChoice,
): Promise<string[]> {
  const { signal } = (stopper = new AbortController());
  const notes: string[] = [];
  const onEvent = (event: JobEvent): void => void (event.kind === "note" && notes.push(event.text));
  await onDone(files.flatMap(({ path }, at) => (isSheet(path) ? refusal(at, path) : [])));
  for (const { picked, outcomeOf } of callsFor(files, model.pooling !== undefined)) {
    const onRows = async (rows: PredictionRow[]): Promise<void> => {
      await onDone((rows as PredictedImage[]).map(outcomeOf));
    };
    const request = {
      ...choice,
      model: "model",
      images: picked.map(({ path }) => path),
      signal,
      onRows,
      onEvent,
    };
    await onSession(({ device }) =>
      predictOn(platformOf(picked), { ...request, device }).catch((error: unknown) => {
        if (error !== signal.reason) throw error;
      }),
    );
  }
  return notes;
}

export function stopPredicting(): void {
  stopper.abort();
}

/** As `lumengrad predict` prints it, after the mark that tells Excel it is UTF-8. */
export function predictionsFile(rows: PredictedImage[]): Blob {
  const csv = new PredictionsCsv({
    model,
    groups: !!model.pooling,
    likeness: !model.pooling && !!model.likeness,
  });
  return new Blob(["\ufeff", csv.header(), csv.lines(rows)], { type: "text/csv" });
}

/** The whole upright picture at a size to be shown, and its heat maps. */
export async function illustrate(image: string, picked: PickedFile[]): Promise<Illustration> {
  const source = { ...parseImageName(image), bitDepth: model.reading?.bitDepth };
  const whole = await readPicture(browserPlatform({ picked }), source);
  const [{ maps }] = await onSession(async (session) => {
    session.explainer ??= await Explainer.load(session.device, model);
    return session.explainer.explain([viewOf(whole, "evaluation", preprocessingOf(model))]);
  });
  return { picture: withLongSide(whole, PREVIEW_SIDE), maps };
}

/** The workflow would read it as a manifest, whose images were not given with it. */
function refusal(at: number, image: string): Outcome {
  return {
    of: [at],
    row: { image, label: null, probabilities: null, error: `${image} is a sheet, not an image.` },
  };
}

/** Its one model is the open one, and it looks for nothing in the browser's storage. */
function platformOf(picked: PickedFile[]): Platform {
  const platform = browserPlatform({ picked });
  const storage = { ...platform.storage, exists: () => false };
  return { ...platform, storage, readModel: () => Promise.resolve(model) };
}

/** After a failure the device may be lost, so the next work opens another. */
async function onSession<T>(work: (session: Session) => Promise<T>): Promise<T> {
  // As on the command line, f32 makes predictions agree from one machine to the next.
  session ??= { device: await openGpu("f32") };
  try {
    return await work(session);
  } catch (error) {
    closeSession();
    throw error;
  }
}

function closeSession(): void {
  session?.device.destroy();
  session = undefined;
}
