import { z } from "zod";
import { InputError, option } from "../errors.js";
import { FEWEST_PATIENTS } from "../evaluate/out-of-distribution/fit.js";
import { encodeOnnx } from "../models/io/onnx/encode.js";
import { encodeSafetensors } from "../models/io/safetensors.js";
import type { StoredModel } from "../models/stored.js";
import { listed } from "../phrases.js";
import type { Markup } from "../report/html.js";
import { modelCard } from "../report/model-card.js";
import type { Evaluation } from "./evaluate.js";
import { ONNX_MODEL, PREDICTOR_PAGE } from "./outputs/kinds.js";
import { type Output, outputOptions, Outputs } from "./outputs/outputs.js";
import type { Platform } from "./platform.js";
import { withModel } from "./steps/embedding.js";
import { checkOptions, Job, jobOptions, pathOption } from "./steps/job.js";
import { checkedScores, ownScores } from "./steps/test-scores.js";

const statement = z.string().trim().min(1, "must not be empty").optional();

export const exportOptions = z.strictObject({
  /** A model's or a run's folder, or `hf:OWNER/NAME`. */
  model: pathOption,
  html: pathOption.optional().meta({ value: "file", help: "the page to write, which holds the model" }),
  onnx: pathOption.optional().meta({ value: "file", help: "the ONNX file to write" }),
  imageKind: statement.meta({ value: "text", help: "for the page's card: which images the model takes" }),
  trainedOn: statement.meta({ value: "text", help: "for the page's card: where its data came from" }),
  scores: z
    .custom<string | Evaluation>(
      (value) => value instanceof Object || (typeof value === "string" && value !== ""),
      "must be what evaluate gave, or a path",
    )
    .optional()
    .meta({
      value: "file",
      help: "for the page's card: the scores that evaluate wrote; else the run's own test",
    }),
  anonymous: z
    .boolean()
    .optional()
    .meta({ help: "leave out the training and validation counts too; no export holds ids, names or paths" }),
  ...outputOptions,
  ...jobOptions,
});

export type ExportOptions = z.input<typeof exportOptions>;

export interface ExportedFile {
  format: "html" | "onnx";
  path: string;
  bytes: number;
}

/** `predictorPage` gives the page that predicts, as built, with marks where its card and its model go. */
export type ExportPlatform = Platform & { predictorPage(): Promise<string> };

const CARD_MARK = "<!-- the card -->";

/** Writes a model in the forms that run without lumengrad. */
export async function exportModel(platform: ExportPlatform, given: ExportOptions): Promise<ExportedFile[]> {
  const options = checkOptions(exportOptions, given);
  const data = typeof options.scores === "string" ? [options.scores] : [];
  const outputs = new Outputs(platform, { ...options, data });
  const job = new Job(outputs.platform, options);
  const { html, onnx } = options;
  if (!html && !onnx)
    throw new InputError(`Name a file to write, with ${option("html")} or ${option("onnx")}.`);
  if (html && !/\.html?$/i.test(html))
    throw new InputError(
      `${option("html", html)} must end in .html, or a browser will not open it as a page.`,
    );
  if (onnx && !/\.onnx$/i.test(onnx)) throw new InputError(`${option("onnx", onnx)} must end in .onnx.`);
  const forCard = (["imageKind", "trainedOn", "scores"] as const).find((name) => options[name]);
  if (forCard && !html)
    throw new InputError(`${option(forCard)} goes on a page's card. Name the page, with ${option("html")}.`);
  const outputAt = (format: ExportedFile["format"], path: string): Output => ({
    path,
    kind: format === "html" ? PREDICTOR_PAGE : ONNX_MODEL,
    option: format,
  });
  await outputs.claim([
    html !== undefined && outputAt("html", html),
    onnx !== undefined && outputAt("onnx", onnx),
  ]);

  const stored = withoutUnmeasuredStatistics(await job.readClassifier(options.model));
  refuseUnexportable(stored, options.model);
  // Named one by one, so that nothing else that a model's folder records can get out.
  const { architecture, preprocessing, classes, weights, antialiasPositions, decision, likeness } = stored;
  const model: StoredModel = {
    architecture,
    preprocessing,
    classes,
    weights,
    antialiasPositions,
    // The data's own labels and headings are of no use without the data.
    reading: stored.reading && { ...stored.reading, mapLabel: undefined, described: undefined },
    decision,
    likeness,
  };
  if (decision && options.anonymous) model.decision = { ...decision, validation: undefined };

  const files: ExportedFile[] = [];
  const write = async (format: ExportedFile["format"], path: string, bytes: Uint8Array): Promise<void> => {
    job.signal.throwIfAborted();
    await outputs.write(outputAt(format, path), bytes);
    files.push({ format, path, bytes: bytes.length });
  };
  if (html) await write("html", html, await pageOf(platform, model, await cardOf(job, stored, options)));
  if (onnx) await write("onnx", onnx, encodeOnnx(model));
  return files;
}

function refuseUnexportable({ pooling, covariates }: StoredModel, reference: string): void {
  const step = pooling
    ? `pools a case's items by ${pooling.kind} (${option("pool")})`
    : covariates && `joins clinical values to its answer (${option("covariate")})`;
  if (!step) return;
  throw new InputError(
    `${reference} ${step}, which no export can do. Share the model's folder, and run it with predict.`,
    { option: "model" },
  );
}

/** Statistics that were never tested for what they give away may tell which images the model learnt from. */
function withoutUnmeasuredStatistics(model: StoredModel): StoredModel {
  return model.likeness?.membershipAuc === null ? { ...model, likeness: undefined } : model;
}

/** Tells the caller what the card will have to call unknown. */
async function cardOf(
  job: Job,
  model: StoredModel,
  options: z.output<typeof exportOptions>,
): Promise<Markup> {
  const { scores, imageKind, trainedOn, anonymous } = options;
  const test = await (scores
    ? checkedScores(job.platform, scores, model)
    : ownScores(job.platform, options.model, model));
  const lacks = [
    !imageKind && `which images the model takes (${option("imageKind")})`,
    !trainedOn && `where its data came from (${option("trainedOn")})`,
    !test && `how it scores on a test (${option("scores")})`,
  ];
  if (lacks.some(Boolean)) job.note(`The page's card does not say ${listed(lacks)}.`);
  if (!model.likeness) {
    job.note(
      "The page cannot warn of an unlike image, since the model has no statistics of its data that are safe to hand out. " +
        `A run gains them when the job that trained it is repeated, if it has patients enough to hide each one: ${FEWEST_PATIENTS} or more. Of a study's models, the first fold's has them.`,
    );
  }
  return modelCard({ ...model, test, imageKind, trainedOn, anonymous });
}

async function pageOf(platform: ExportPlatform, model: StoredModel, card: Markup): Promise<Uint8Array> {
  const { weights, ...description } = model;
  const page = (await platform.predictorPage()).replace(CARD_MARK, () => card.source);
  return withModel(platform, page, { description, bytes: encodeSafetensors(weights) });
}
