import { mkdir } from "node:fs/promises";
import type { Command } from "commander";
import { stringify } from "csv-stringify/sync";
import type { ColumnNames } from "../data/tables/columns.js";
import type { Dataset, Framing, Modality } from "../data/dataset.js";
import { fold } from "../data/labels.js";
import { counted, quoted, someOf } from "../phrases.js";
import { InputError } from "../errors.js";
import { framingOf } from "../evaluate/classifier.js";
import { drawHeatMap, isFlat } from "../evaluate/heat-map-overlay.js";
import { Explainer } from "../evaluate/heat-maps.js";
import { mostLikely } from "../evaluate/metrics.js";
import type { Choice } from "../gpu/tuning.js";
import { findImages, openDataset, openImages } from "../node/datasets.js";
import { isMapIn, mapPath, mapStems, readOriginal } from "../node/heat-map-files.js";
import { writePng } from "../node/images/png.js";
import { RESEARCH_NOTICE } from "../report/notices.js";
import { fetchClassifier, forInference, onDevice, withDataFlags, withDeviceFlags } from "./common.js";
import { counting, say } from "./progress.js";

interface ExplainFlags extends Choice {
  out: string;
  class?: string;
  modality?: Modality;
  column?: ColumnNames;
}

const MANIFEST = /\.(csv|tsv|xls[xm])$/i;

export function explainCommand(program: Command): void {
  const command = program
    .command("explain")
    .description("draw attention maps and Grad-CAM over images, as PNG")
    .argument("<model>", "a model's or a run's folder, or hf:OWNER/NAME")
    .argument("<image...>", "files or folders, or manifests")
    .requiredOption("--out <folder>", "where the heat maps go")
    .option("--class <name>", "the class that Grad-CAM explains; by default, the one predicted");
  withDeviceFlags(withDataFlags(command)).action(explain);
}

async function explain(reference: string, paths: string[], flags: ExplainFlags): Promise<void> {
  const model = await fetchClassifier(reference);
  const framing = framingOf(model);
  const classIndex = flags.class === undefined ? undefined : indexOfClass(flags.class, model.classes);
  const dataset = await openInputs(paths, framing, flags);
  try {
    await mkdir(flags.out, { recursive: true }).catch((cause: NodeJS.ErrnoException) => {
      throw new InputError(`--out ${flags.out} cannot be made a folder (${cause.code}). Choose another.`, {
        cause,
      });
    });
    await onDevice(forInference(flags), async (device) =>
      writeMaps(await Explainer.load(device, model), dataset, { ...flags, framing, classIndex }),
    );
  } finally {
    await dataset.close();
  }
  say(RESEARCH_NOTICE);
}

function indexOfClass(name: string, classes: string[]): number {
  const index = classes.includes(name) ? classes.indexOf(name) : classes.map(fold).indexOf(fold(name));
  if (index >= 0) return index;
  throw new InputError(
    `--class ${quoted(name)} is not one of the model's: ${classes.map(quoted).join(", ")}.`,
  );
}

/** Plain images, unless a manifest or a choice of column shows that a data set is meant. */
async function openInputs(paths: string[], framing: Framing, flags: ExplainFlags): Promise<Dataset> {
  const options = { framing, onProgress: counting("Reading images") };
  if (flags.modality === "paired" || flags.column || paths.some((path) => MANIFEST.test(path))) {
    const modalities = [flags.modality ?? "image"];
    return openDataset(paths, { ...options, views: ["evaluation"], modalities, columns: flags.column });
  }
  const files = (await findImages(paths)).filter((file) => !isMapIn(flags.out, file));
  if (files.length > 0) return openImages(files, options);
  throw new InputError(`Those images are all heat maps in --out ${flags.out}. Give the original images.`);
}

/** Prints a row of CSV for each file that it writes. */
async function writeMaps(
  explainer: Explainer,
  dataset: Dataset,
  { out, modality = "image", framing, classIndex }: ExplainFlags & { framing: Framing; classIndex?: number },
): Promise<void> {
  const { classes } = explainer;
  const sources = dataset.samples.map((sample) => sample[modality]!);
  const stems = mapStems(
    sources.map(({ path }) => path),
    out,
  );
  const onProgress = counting("Explaining");
  const rows = [["image", "label", "probability", "explained", "heat_map"]];
  const flat: string[] = [];
  for (const [index, sample] of dataset.samples.entries()) {
    const { path, box } = sources[index];
    const view = await dataset.picture(sample, modality, "evaluation");
    const [{ probabilities, maps }] = await explainer.explain([view], classIndex);
    const predicted = mostLikely(probabilities);
    const original = await readOriginal(path);
    for (const map of maps) {
      const file = mapPath(stems[index], map);
      await writePng(file, drawHeatMap(original, map, framing, box));
      if (isFlat(map)) flat.push(file);
      const explained = map.method === "attention" ? "" : classes[classIndex ?? predicted];
      rows.push([path, classes[predicted], probabilities[predicted].toFixed(6), explained, file]);
    }
    onProgress(index + 1, sources.length);
  }
  process.stdout.write(stringify(rows, { escape_formulas: true }));
  if (flat.length > 0)
    say(`Note: no place stands out in ${counted(flat.length, "map")}, drawn all cold: ${someOf(flat)}.`);
}
