import type { Command } from "commander";
import { predict, predictionsCsv, type PredictOptions } from "../workflows/predict.js";
import { platform, printJson, withDeviceFlags, type Flags } from "./common.js";
import { narrator } from "./narrator.js";

export function predictCommand(program: Command): void {
  const command = program
    .command("predict")
    .description("classify images, as CSV")
    .argument("<model>", "a model's or a run's folder, or hf:OWNER/NAME")
    .argument("<image...>", "files or folders");
  withDeviceFlags(command).option("--json", "print JSON instead").action(run);
}

async function run(
  model: string,
  images: string[],
  { json, ...flags }: Flags<PredictOptions, "model" | "images">,
): Promise<void> {
  const narrate = narrator();
  let classes: string[] = [];
  const rows = await predict(platform, {
    ...flags,
    model,
    images,
    onEvent: (event) => (event.kind === "model" ? ({ classes } = event) : narrate(event)),
  });
  if (json) printJson(rows);
  else process.stdout.write(predictionsCsv(rows, classes));
}
