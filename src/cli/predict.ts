import { type FileHandle, mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import type { Command } from "commander";
import { InputError } from "../errors.js";
import { writeFailure } from "../node/storage/files.js";
import { counted } from "../phrases.js";
import { PREDICTIONS } from "../workflows/outputs/kinds.js";
import { outputOptions, Outputs } from "../workflows/outputs/outputs.js";
import { predict, predictOptions, type PredictOptions } from "../workflows/predict.js";
import { type PredictionRow, PredictionsCsv, type RowShape } from "../workflows/steps/prediction-rows.js";
import { platform, type Flags } from "./common.js";
import { Interrupted, interruptibly } from "./interrupts.js";
import { withFlags } from "./flags.js";
import { narrator } from "./narrator.js";
import { say } from "./progress.js";
import { inFlags } from "./wording.js";

type OutFlags = { out?: string; force?: boolean };

export function predictCommand(program: Command): void {
  const command = program
    .command("predict")
    .description("classify images, as CSV")
    .argument("<model>", "a model's, a run's or a study's folder, a file of weights, or hf:OWNER/NAME")
    .argument("<image...>", "files, folders or manifests")
    .option("--out <file>", "write the rows there, in UTF-8, instead of printing them");
  withFlags(command, { ...predictOptions.shape, ...outputOptions })
    .option("--json", "give JSON instead")
    .action(run);
}

async function run(
  model: string,
  images: string[],
  { json = false, out, force, ...flags }: Flags<PredictOptions, "model" | "images"> & OutFlags,
): Promise<void> {
  const outputs = new Outputs(platform, { force, model, data: images, join: flags.join });
  await outputs.claim([out !== undefined && { path: out, kind: PREDICTIONS, option: "out", streams: true }]);
  const narrate = narrator();
  const writer = new RowWriter(json, outputs, out);
  try {
    await interruptibly((signal) =>
      predict(outputs.platform, {
        ...flags,
        model,
        images,
        signal,
        onEvent: (event) => (event.kind === "predicting" ? writer.begin(event) : narrate(event)),
        onRows: (rows) => writer.write(rows),
      }),
    ).finally(() => writer.end());
  } catch (error) {
    if (error instanceof OutputClosed) return;
    if (!(error instanceof Interrupted)) throw error;
    say(`${error.message} Kept the ${counted(writer.rows, "row")} done so far.`);
    process.exit(error.exitCode);
  }
  if (writer.failures > 0)
    throw new InputError(
      `${writer.failures} of ${counted(writer.rows, "row")} could not be read in full. The first: ${writer.firstError}`,
    );
}

/** Nobody takes what is printed any more, as after `| head`. `guardOutput` decides whether that is a failure. */
class OutputClosed extends Error {}

/** Writes rows as they come, so that what is done outlasts a stop. Nothing is replaced until there are some. */
class RowWriter {
  rows = 0;
  failures = 0;
  firstError?: string;
  private csv?: PredictionsCsv;
  private file?: FileHandle;
  private begun = false;

  constructor(
    private readonly json: boolean,
    private readonly outputs: Outputs,
    private readonly out?: string,
  ) {}

  begin(shape: RowShape): void {
    if (!this.json) this.csv = new PredictionsCsv(shape);
  }

  async write(rows: PredictionRow[]): Promise<void> {
    for (const row of rows.filter(({ error }) => error)) {
      row.error = inFlags(row.error!);
      this.firstError ??= row.error;
      this.failures++;
    }
    const opening = this.begun ? "" : (this.csv?.header() ?? "[");
    const asJson = (row: PredictionRow, at: number): string =>
      `${this.rows + at > 0 ? "," : ""}\n${JSON.stringify(row, null, 2).replace(/^(?=[ {}])/gm, "  ")}`;
    await this.put(opening + (this.csv?.lines(rows) ?? rows.map(asJson).join("")));
    this.begun = true;
    this.rows += rows.length;
  }

  async end(): Promise<void> {
    if (this.begun && this.json) await this.put("\n]\n");
    await this.file?.close();
  }

  private async put(text: string): Promise<void> {
    const { out } = this;
    if (out === undefined)
      return new Promise((done, fail) =>
        process.stdout.write(text, (error) => (error ? fail(new OutputClosed()) : done())),
      );
    if (!this.file) await this.outputs.checkClaims();
    try {
      if (!this.file) await mkdir(dirname(out), { recursive: true });
      this.file ??= await open(out, "w");
      await this.file.appendFile(text);
    } catch (error) {
      throw writeFailure(out, error as Error);
    }
  }
}
