import type { Command } from "commander";
import { exportModel, type ExportOptions } from "../workflows/export.js";
import { platform, type Flags } from "./common.js";
import { narrator } from "./narrator.js";
import { formatBytes } from "./progress.js";

export function exportCommand(program: Command): void {
  program
    .command("export")
    .description("write one web page that holds a model, and predicts with no network")
    .argument("<model>", "a model's or a run's folder, or hf:OWNER/NAME")
    .requiredOption("--html <file>", "the page to write")
    .action(run);
}

async function run(model: string, flags: Flags<ExportOptions, "model">): Promise<void> {
  const [{ path, bytes }] = await exportModel(platform, { ...flags, model, onEvent: narrator() });
  console.log(`Wrote ${path} (${formatBytes(bytes)}). Open it in a browser with WebGPU.`);
}
