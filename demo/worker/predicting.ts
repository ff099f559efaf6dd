import type { ViewPreprocessing, Picture } from "../../src/data/dataset.js";
import { resample } from "../../src/data/images/resample.js";
import { InputError } from "../../src/errors.js";
import { preprocessingOf } from "../../src/evaluate/classifier.js";
import { Explainer, type Explanation } from "../../src/evaluate/heat-maps.js";
import type { Device } from "../../src/gpu/device.js";
import { decodeSafetensors } from "../../src/models/io/safetensors.js";
import { describeArchitecture } from "../../src/models/layout.js";
import type { StoredModel } from "../../src/models/stored.js";
import { answerFor, PredictionsCsv } from "../../src/workflows/steps/prediction-rows.js";
import { decodeImage } from "../images/decode.js";
import { prepare } from "../images/prepare.js";
import { openGpu } from "./device.js";
import { readModel } from "./model-files.js";
import { type PickedFile, PickedFiles, readPicked } from "./picked-files.js";

export interface ModelFacts extends Pick<StoredModel, "classes" | "decision"> {
  architecture: string;
  parameters: number;
  preprocessing: ViewPreprocessing;
}

export type Outcome = Explanation | { problem: string };

const PREVIEW_SIDE = 320;

/** The model stays on the host too, so that a new device can take over from one that was lost. */
let model: StoredModel;
let session: { device: Device; explainer: Explainer } | undefined;

export async function openModel(files: PickedFile[]): Promise<ModelFacts> {
  return adopt(await readModel(files));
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
    classes,
    decision,
    preprocessing: preprocessingOf(next),
  };
}

/** An outcome for each file, in order. One that cannot be read does not hold up the others. */
export async function predict(files: PickedFile[]): Promise<Outcome[]> {
  const prepared = [];
  const views = { names: ["evaluation" as const], preprocessing: preprocessingOf(model) };
  for (const file of files)
    prepared.push(...(await prepare(new PickedFiles([file]), { path: file.path, cuts: [{}], views })));
  const explanations = await explain(prepared.flatMap((each) => ("problem" in each ? [] : each.pictures)));
  return prepared.map((each) => ("problem" in each ? each : explanations.shift()!));
}

/** As `lumengrad predict` prints it, after the mark that tells Excel it is UTF-8. */
export function predictionsFile(results: { path: string; probabilities: number[] }[]): Blob {
  const rows = results.map(({ path, probabilities }) => ({
    image: path,
    ...answerFor(model, { probabilities }),
  }));
  const csv = new PredictionsCsv({ model });
  return new Blob(["\ufeff", csv.header(), csv.lines(rows)], { type: "text/csv" });
}

/** The whole upright picture, at a size to be shown. */
export async function preview(file: PickedFile): Promise<Picture> {
  const picture = await decodeImage(await readPicked(file));
  const scale = PREVIEW_SIDE / Math.max(picture.width, picture.height);
  const [width, height] = [picture.width, picture.height].map((side) => Math.ceil(side * scale));
  return resample(picture, { width, height }, "bicubic");
}

async function explain(views: Picture[]): Promise<Explanation[]> {
  // As on the command line, f32 makes predictions agree from one machine to the next.
  const device = session?.device ?? (await openGpu("f32"));
  try {
    session ??= { device, explainer: await Explainer.load(device, model) };
    return await session.explainer.explain(views);
  } catch (error) {
    session = undefined;
    device.destroy();
    throw error;
  }
}

function closeSession(): void {
  session?.device.destroy();
  session = undefined;
}
