import type { Command } from "commander";
import { exportModel, type ExportOptions } from "../workflows/export.js";
import { platform, type Flags } from "./common.js";
import { narrator } from "./narrator.js";
import { formatBytes } from "./progress.js";

const NEXT_STEPS = {
  html: "Open it in a browser with WebGPU.",
  onnx: "Its metadata holds the class names, and how to resize and crop an image.",
};

export function exportCommand(program: Command): void {
  program
    .command("export")
    .description("write a model as one web page that predicts with no network, or as ONNX")
    .argument("<model>", "a model's or a run's folder, a file of weights, or hf:OWNER/NAME")
    .option("--html <file>", "the page to write")
    .option("--onnx <file>", "the ONNX file to write")
    .option("--image-kind <text>", "for the page's card: which images the model takes")
    .option("--trained-on <text>", "for the page's card: where its data came from")
    .option("--scores <file>", "for the page's card: what evaluate --scores wrote; else the run's own test")
    .option(
      "--anonymous",
      "leave out the training and validation counts too; no export holds ids, names or paths",
    )
    .action(run);
}

async function run(model: string, flags: Flags<ExportOptions, "model">): Promise<void> {
  for (const { format, path, bytes } of await exportModel(platform, { ...flags, model, onEvent: narrator() }))
    console.log(`Wrote ${path} (${formatBytes(bytes)}). ${NEXT_STEPS[format]}`);
}
