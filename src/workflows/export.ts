import { z } from "zod";
import { InputError, option } from "../errors.js";
import { encodeSafetensors } from "../models/io/safetensors.js";
import type { StoredModel } from "../models/stored.js";
import type { Platform } from "./platform.js";
import { checkOptions, Job, jobOptions, pathOption } from "./steps/job.js";

const exportOptions = z.strictObject({
  /** A model's or a run's folder, or `hf:OWNER/NAME`. */
  model: pathOption,
  /** The page to write. */
  html: pathOption,
  ...jobOptions,
});

export type ExportOptions = z.input<typeof exportOptions>;

export interface ExportedFile {
  path: string;
  bytes: number;
}

/** `predictorPage` gives the page that predicts, as built, with a mark where its model goes. */
export type ExportPlatform = Platform & { predictorPage(): Promise<string> };

const MODEL_MARK = "<!-- the model -->";
/** A large model's base64 would be longer than a string can be. */
const PART_BYTES = 3 * 2 ** 20;

/** Writes one web page that holds a model, and predicts with no network. */
export async function exportModel(platform: ExportPlatform, given: ExportOptions): Promise<ExportedFile[]> {
  const options = checkOptions(exportOptions, given);
  const job = new Job(platform, options);
  const { html } = options;
  if (!/\.html?$/i.test(html))
    throw new InputError(
      `${option("html", html)} must end in .html, or a browser will not open it as a page.`,
    );
  const model = await job.readClassifier(options.model);
  const [before, after] = (await platform.predictorPage()).split(MODEL_MARK);
  const page = new Uint8Array(await new Blob([before, ...elementsOf(platform, model), after]).arrayBuffer());
  job.signal.throwIfAborted();
  await platform.storage.write(html, page);
  return [{ path: html, bytes: page.length }];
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
