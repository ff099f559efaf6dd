import { mkdir, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Command } from "commander";
import { InputError } from "../errors.js";
import { encodeSafetensors } from "../models/io/safetensors.js";
import type { StoredModel } from "../models/stored.js";
import { replaceFile, writeFailure } from "../node/storage/files.js";
import { fetchClassifier } from "./common.js";
import { formatBytes } from "./progress.js";

const MODEL_MARK = "<!-- the model -->";
/** A large model's base64 would be longer than a string can be. */
const PART_BYTES = 3 * 2 ** 20;

export function exportCommand(program: Command): void {
  program
    .command("export")
    .description("write one web page that holds a model, and predicts with no network")
    .argument("<model>", "a model's or a run's folder, or hf:OWNER/NAME")
    .requiredOption("--html <file>", "the page to write")
    .action(exportPage);
}

async function exportPage(reference: string, { html }: { html: string }): Promise<void> {
  if (!/\.html?$/i.test(html))
    throw new InputError(`--html ${html} must end in .html, or a browser will not open it as a page.`);
  const model = await fetchClassifier(reference);
  const template = await readFile(new URL("../export/template.html", import.meta.url), "utf8");
  const [before, after] = template.split(MODEL_MARK);
  const page = Buffer.concat([before, ...elementsOf(model), after].map((text) => Buffer.from(text)));
  await mkdir(dirname(html), { recursive: true }).catch((cause: Error) => {
    throw writeFailure(html, cause);
  });
  await replaceFile(html, page);
  console.log(`Wrote ${html} (${formatBytes(page.length)}). Open it in a browser with WebGPU.`);
}

/** Only the script in the same page reads these, so their format needs no version. */
function* elementsOf({ weights, ...description }: StoredModel): Generator<string> {
  const bytes = encodeSafetensors(weights);
  for (let start = 0; start < bytes.length; start += PART_BYTES) {
    const part = Buffer.from(bytes.subarray(start, start + PART_BYTES)).toString("base64");
    yield `<script type="text/plain" class="weights">${part}</script>\n`;
  }
  // With no "<" left, no class's name can end the element.
  const json = JSON.stringify(description).replaceAll("<", "\\u003c");
  yield `<script type="application/json" id="model">${json}</script>`;
}
