import { z } from "zod";
import { InputError, option } from "../errors.js";
import { encodeOnnx } from "../models/io/onnx/encode.js";
import { encodeSafetensors } from "../models/io/safetensors.js";
import type { StoredModel } from "../models/stored.js";
import type { Platform } from "./platform.js";
import { checkOptions, Job, jobOptions, pathOption } from "./steps/job.js";

const exportOptions = z.strictObject({
  /** A model's or a run's folder, or `hf:OWNER/NAME`. */
  model: pathOption,
  /** A web page to write, which holds the model and predicts with no network. */
  html: pathOption.optional(),
  /** An ONNX file to write. */
  onnx: pathOption.optional(),
  /** No export holds an image, an id, a file's name or a path. This also leaves out the validation data's counts. */
  anonymous: z.boolean().optional(),
  ...jobOptions,
});

export type ExportOptions = z.input<typeof exportOptions>;

export interface ExportedFile {
  format: "html" | "onnx";
  path: string;
  bytes: number;
}

/** `predictorPage` gives the page that predicts, as built, with a mark where its model goes. */
export type ExportPlatform = Platform & { predictorPage(): Promise<string> };

const MODEL_MARK = "<!-- the model -->";
/** A large model's base64 would be longer than a string can be. */
const PART_BYTES = 3 * 2 ** 20;

/** Writes a model in the forms that run without lumengrad. */
export async function exportModel(platform: ExportPlatform, given: ExportOptions): Promise<ExportedFile[]> {
  const options = checkOptions(exportOptions, given);
  const job = new Job(platform, options);
  const { html, onnx } = options;
  if (!html && !onnx)
    throw new InputError(`Name a file to write, with ${option("html")} or ${option("onnx")}.`);
  if (html && !/\.html?$/i.test(html))
    throw new InputError(
      `${option("html", html)} must end in .html, or a browser will not open it as a page.`,
    );
  if (onnx && !/\.onnx$/i.test(onnx)) throw new InputError(`${option("onnx", onnx)} must end in .onnx.`);

  // Named one by one, so that nothing else that a model's folder records can get out.
  const { architecture, preprocessing, classes, weights, antialiasPositions, decision } =
    await job.readClassifier(options.model);
  const model: StoredModel = { architecture, preprocessing, classes, weights, antialiasPositions, decision };
  if (decision && options.anonymous) model.decision = { ...decision, validation: undefined };

  const files: ExportedFile[] = [];
  const write = async (format: ExportedFile["format"], path: string, bytes: Uint8Array): Promise<void> => {
    job.signal.throwIfAborted();
    await platform.storage.write(path, bytes);
    files.push({ format, path, bytes: bytes.length });
  };
  if (html) await write("html", html, await pageOf(platform, model));
  if (onnx) await write("onnx", onnx, encodeOnnx(model));
  return files;
}

async function pageOf(platform: ExportPlatform, model: StoredModel): Promise<Uint8Array> {
  const [before, after] = (await platform.predictorPage()).split(MODEL_MARK);
  return new Uint8Array(await new Blob([before, ...elementsOf(platform, model), after]).arrayBuffer());
}

/** Only the script in the same page reads these, so their format needs no version. */
function* elementsOf(platform: Platform, { weights, ...description }: StoredModel): Generator<string> {
  const bytes = encodeSafetensors(weights);
  for (let start = 0; start < bytes.length; start += PART_BYTES) {
    const part = platform.base64(bytes.subarray(start, start + PART_BYTES));
    yield `<script type="text/plain" class="weights">${part}</script>\n`;
  }
  // With no "<" left, no class's name can end the element.
  const json = JSON.stringify(description).replaceAll("<", "\\u003c");
  yield `<script type="application/json" id="model">${json}</script>`;
}
