import type { Command } from "commander";
import { stringify } from "csv-stringify/sync";
import { RESEARCH_NOTICE } from "../report/notices.js";
import { explain, explainOptions, type ExplainOptions } from "../workflows/explain.js";
import { platform, type Flags } from "./common.js";
import { withFlags } from "./flags.js";
import { narrator } from "./narrator.js";
import { say } from "./progress.js";

export function explainCommand(program: Command): void {
  const command = program
    .command("explain")
    .description("draw attention maps and Grad-CAM over images, or show a case's most telling items")
    .argument("<model>", "a model's, a run's or a study's folder, a file of weights, or hf:OWNER/NAME")
    .argument("<image...>", "files or folders, or manifests");
  withFlags(command, explainOptions.shape).action(run);
}

async function run(
  model: string,
  images: string[],
  flags: Flags<ExplainOptions, "model" | "images">,
): Promise<void> {
  const written = await explain(platform, { ...flags, model, images, onEvent: narrator() });
  const timed = written.some(({ time }) => time !== undefined);
  const tiled = written.some(({ geoJson }) => geoJson !== undefined);
  const pooled = written.some(({ items }) => items !== undefined);
  const header = [
    "image",
    "label",
    "probability",
    "explained",
    "heat_map",
    ...(timed ? ["time"] : []),
    ...(tiled ? ["geojson"] : []),
    ...(pooled ? ["items"] : []),
  ];
  const rows = written.map((map) => [
    map.image,
    map.label,
    map.probability.toFixed(6),
    map.explained,
    map.heatMap,
    ...(timed ? [map.time] : []),
    ...(tiled ? [map.geoJson] : []),
    ...(pooled ? [map.items] : []),
  ]);
  process.stdout.write(stringify([header, ...rows], { escape_formulas: true }));
  say(RESEARCH_NOTICE);
}
