import { InvalidArgumentError, type Command } from "commander";
import { JITTER_KINDS } from "../data/augment/jitter.js";
import { OBJECTIVES } from "../train/objectives/index.js";
import { RECIPES } from "../train/recipe.js";
import { withDeviceFlags } from "./common.js";
import { withDataFlags } from "./data-flags.js";

export const NO_TUNE = [
  "--no-tune",
  "do not first tune the kernels for this GPU, as a long run would",
] as const;

export function withRecipeFlags(command: Command): Command {
  return withDeviceFlags(withDataFlags(command))
    .option("--recipe <name|file>", `${[...RECIPES.keys()].join(", ")}, or a JSON file`, "cpc-trans")
    .option("--arch <name>", "a ViT or a CNN by timm's name, ensemble, hybrid, or hybrid:CNN+CNN")
    .option(
      "--init <model>",
      "a folder, a file of weights, hf:OWNER/NAME, pretrained or none; repeat it for several backbones",
      (text: string, earlier?: string | string[]) => (earlier === undefined ? text : [earlier, text].flat()),
    )
    .option("--freeze <part>", "backbone, a number of leading blocks, or none", (text) =>
      /^\d+$/.test(text) ? Number(text) : text,
    )
    .option("--epochs <n>", "passes over the data", number)
    .option(
      "--patience <n>",
      "stop after this many epochs with no better validation loss; 0 never does",
      number,
    )
    .option("--warmup-epochs <n>", "epochs over which the learning rate rises", number)
    .option("--batch <n>", "samples in a step", number)
    .option("--micro-batch <n>", "samples that run at once; by default, as many as fit", number)
    .option("--lr <rate>", "the highest learning rate", number)
    .option("--weight-decay <rate>", "on every trained parameter", number)
    .option("--class-weights <kind>", "none or balanced")
    .option("--image-size <pixels>", "the side of the network's input", number)
    .option("--clahe <limit>", "equalise every image with CLAHE, at this clip limit", number)
    .option("--standardise", "bring each image's colours to one mean and spread, in prediction too")
    .option("--no-standardise", "leave each image's colours as they are")
    .option("--seed <n>", "for new weights, splits, order, crops and dropout", number)
    .option("--augment <kind>", "crop, copies, or none for the evaluation transform")
    .option(
      "--jitter <kinds>",
      `what changes afresh in each crop: some of ${JITTER_KINDS.join(",")}, or none`,
      (text) => (text.trim() === "none" ? [] : text.split(",").map((kind) => kind.trim())),
    )
    .option("--label-smoothing <share>", "of each target, spread over all classes", number)
    .option("--validation <fraction>", "groups held out to choose the epoch; 0 keeps the last", number)
    .option("--test <fraction>", "groups held out and scored once, at the end", number)
    .option("--alignment <kind>", `the objective: ${Object.keys(OBJECTIVES).join(", ")}`)
    .option("--sam-dropout <rate>", "dropout in the response maps", number);
}

export function number(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text)))
    throw new InvalidArgumentError("Write a number, such as 16 or 0.001.");
  return Number(text);
}
