import type { Command } from "commander";
import { exportModel, exportOptions, type ExportOptions } from "../workflows/export.js";
import { platform, type Flags } from "./common.js";
import { withFlags } from "./flags.js";
import { narrator } from "./narrator.js";
import { formatBytes } from "./progress.js";

const NEXT_STEPS = {
  html: "Open it in a browser with WebGPU.",
  onnx: "Its metadata holds the class names, and how to resize and crop an image.",
};

export function exportCommand(program: Command): void {
  const command = program
    .command("export")
    .description("write a model as one web page that predicts with no network, or as ONNX")
    .argument("<model>", "a model's or a run's folder, a file of weights, or hf:OWNER/NAME");
  withFlags(command, exportOptions.shape).action(run);
}

async function run(model: string, flags: Flags<ExportOptions, "model">): Promise<void> {
  for (const { format, path, bytes } of await exportModel(platform, { ...flags, model, onEvent: narrator() }))
    console.log(`Wrote ${path} (${formatBytes(bytes)}). ${NEXT_STEPS[format]}`);
}
