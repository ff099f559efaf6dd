import type { Command } from "commander";
import { stringify } from "csv-stringify/sync";
import { Classifier, framingOf } from "../evaluate/classifier.js";
import { mostLikely } from "../evaluate/metrics.js";
import type { Choice } from "../gpu/tuning.js";
import { findImages, openImages } from "../node/datasets.js";
import { fetchClassifier, forInference, onDevice, printJson, withDeviceFlags } from "./common.js";
import { counting } from "./progress.js";

export function predictCommand(program: Command): void {
  const command = program
    .command("predict")
    .description("classify images, as CSV")
    .argument("<model>", "a model's or a run's folder, or hf:OWNER/NAME")
    .argument("<image...>", "files or folders");
  withDeviceFlags(command).option("--json", "print JSON instead").action(predict);
}

async function predict(
  reference: string,
  paths: string[],
  flags: Choice & { json?: boolean },
): Promise<void> {
  const model = await fetchClassifier(reference);
  const { classes } = model;
  const files = await findImages(paths);
  const images = await openImages(files, {
    framing: framingOf(model),
    onProgress: counting("Reading images"),
  });
  const predictions = await onDevice(forInference(flags), async (device) => {
    const { predictor } = await Classifier.load(device, model);
    return predictor.predict(
      images.samples,
      (sample) => images.picture(sample, "image", "evaluation"),
      counting("Predicting"),
    );
  }).finally(() => images.close());

  const rows = predictions.map(({ probabilities }, index) => ({
    image: files[index],
    label: classes[mostLikely(probabilities)],
    probabilities,
  }));
  if (flags.json) {
    const byName = (values: number[]): object =>
      Object.fromEntries(classes.map((name, index) => [name, values[index]]));
    return printJson(rows.map((row) => ({ ...row, probabilities: byName(row.probabilities) })));
  }
  const header = ["image", "label", ...classes.map((name) => `p_${name}`)];
  const lines = rows.map(({ image, label, probabilities }) => [
    image,
    label,
    ...probabilities.map((value) => value.toFixed(6)),
  ]);
  process.stdout.write(stringify([header, ...lines], { escape_formulas: true }));
}
