import type { Command } from "commander";
import { stringify } from "csv-stringify/sync";
import { RESEARCH_NOTICE } from "../report/notices.js";
import { explain, type ExplainOptions } from "../workflows/explain.js";
import { platform, withDeviceFlags, type Flags } from "./common.js";
import { withDataFlags } from "./data-flags.js";
import { narrator } from "./narrator.js";
import { say } from "./progress.js";

export function explainCommand(program: Command): void {
  const command = program
    .command("explain")
    .description("draw attention maps and Grad-CAM over images, as PNG")
    .argument("<model>", "a model's or a run's folder, a file of weights, or hf:OWNER/NAME")
    .argument("<image...>", "files or folders, or manifests")
    .requiredOption("--out <folder>", "where the heat maps go")
    .option("--class <name>", "the class that Grad-CAM explains; by default, the one predicted");
  withDeviceFlags(withDataFlags(command)).action(run);
}

async function run(
  model: string,
  images: string[],
  flags: Flags<ExplainOptions, "model" | "images">,
): Promise<void> {
  const written = await explain(platform, { ...flags, model, images, onEvent: narrator() });
  const timed = written.some(({ time }) => time !== undefined);
  const header = ["image", "label", "probability", "explained", "heat_map", ...(timed ? ["time"] : [])];
  const rows = written.map((map) => [
    map.image,
    map.label,
    map.probability.toFixed(6),
    map.explained,
    map.heatMap,
    ...(timed ? [map.time] : []),
  ]);
  process.stdout.write(stringify([header, ...rows], { escape_formulas: true }));
  say(RESEARCH_NOTICE);
}
