import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { InputError } from "../errors.js";
import type { Device } from "../gpu/device.js";
import { decodeJson, validated } from "../models/files/json.js";
import type { StoredModel } from "../models/stored.js";
import { decodeCheckpoint, encodeCheckpoint, type Checkpoint, type EpochLog } from "../train/checkpoint.js";
import type { Plan } from "../train/plan.js";
import { parseRecipe, type Recipe } from "../train/recipe.js";
import type { RunStore } from "../train/run.js";
import { tuningSchema } from "../train/tuning-schema.js";
import { replaceFile, replaceJson } from "./files.js";
import { writeModel } from "./model-folder.js";

const RECIPE_FILE = "recipe.json";
const LOG_FILE = "log.jsonl";
const CHECKPOINT_FILE = "checkpoint.safetensors";
/** Hidden files, the system's own, and what a kill during the first write leaves. */
const IGNORED_FILE = /^(\.|Thumbs\.db$|desktop\.ini$|recipe\.json\.\d+$)/;

/** What recipe.json holds under `run`. */
const recordSchema = z.object({
  /** Digests of the samples and of the starting model, so that either may move. */
  data: z.string(),
  start: z.string(),
  adapter: z.string(),
  kernels: tuningSchema,
});

export interface RunRecord extends z.infer<typeof recordSchema> {
  recipe: Recipe;
}

/** A RUN folder. It belongs to one run, and refuses any other. */
export class RunFolder implements RunStore {
  readonly modelPath: string;

  private constructor(
    readonly path: string,
    /** Absent until a run has begun here. */
    readonly record?: RunRecord,
  ) {
    this.modelPath = join(path, "model");
  }

  static async open(path: string): Promise<RunFolder> {
    const names = await readdir(path).catch((cause: NodeJS.ErrnoException) => {
      if (cause.code === "ENOENT") return [] as string[];
      throw new InputError(`--out ${path} cannot be opened as a folder (${cause.code}). Choose another.`, {
        cause,
      });
    });
    if (names.every((name) => IGNORED_FILE.test(name))) return new RunFolder(path);

    const file = join(path, RECIPE_FILE);
    const json = names.includes(RECIPE_FILE) ? decodeJson(await readFile(file), file) : undefined;
    if (!(json instanceof Object && "run" in json)) {
      throw new InputError(`--out ${path} holds files that are not a run's. Choose a new or empty folder.`);
    }
    return new RunFolder(path, {
      recipe: parseRecipe(json, file),
      ...validated(recordSchema, json.run, file),
    });
  }

  /** Records a new run, or checks that the one here is the same. */
  async claim(plan: Plan, { adapter, tuning }: Device): Promise<void> {
    const run = {
      data: plan.dataset.fingerprint,
      start: digestOf(plan.start),
      adapter: adapter.name,
      kernels: tuning,
    };
    if (!this.record) {
      await mkdir(this.path, { recursive: true }).catch((cause: NodeJS.ErrnoException) => {
        throw new InputError(`--out ${this.path} cannot be created (${cause.code}). Choose another.`, {
          cause,
        });
      });
      return replaceJson(join(this.path, RECIPE_FILE), { ...plan.recipe, run });
    }
    const differences = differencesBetween(this.record, { ...run, recipe: plan.recipe });
    if (differences.length === 0) return;
    throw new InputError(
      `${this.path} holds a different run:\n${differences.map((line) => `  ${line}\n`).join("")}` +
        "Repeat that run's command to resume it, or choose another --out.",
    );
  }

  async loadCheckpoint(): Promise<Checkpoint | undefined> {
    const file = join(this.path, CHECKPOINT_FILE);
    if (!existsSync(file)) {
      if (!existsSync(join(this.path, LOG_FILE))) return undefined;
      throw new InputError(
        `${file} is gone, so this run cannot resume. Put it back, or choose another --out.`,
      );
    }
    // As a stream, since readFile stops at 2 GiB.
    const checkpoint = decodeCheckpoint(await buffer(createReadStream(file)), file);
    // The run may have died between the two files.
    await this.saveLog(checkpoint.log);
    return checkpoint;
  }

  async saveCheckpoint(checkpoint: Checkpoint): Promise<void> {
    await replaceFile(join(this.path, CHECKPOINT_FILE), encodeCheckpoint(checkpoint));
    await this.saveLog(checkpoint.log);
  }

  saveModel(model: StoredModel): Promise<void> {
    return writeModel(this.modelPath, model);
  }

  private saveLog(log: EpochLog[]): Promise<void> {
    return replaceFile(join(this.path, LOG_FILE), log.map((epoch) => `${JSON.stringify(epoch)}\n`).join(""));
  }
}

function digestOf(start: StoredModel | undefined): string {
  if (!start) return "none";
  const { interpolation, cropFraction, cropMode, mean, std } = start.preprocessing;
  const hash = createHash("sha256").update(
    JSON.stringify([interpolation, cropFraction, cropMode, mean, std, start.classes]),
  );
  for (const name of [...start.weights.keys()].sort()) hash.update(start.weights.get(name)!.values);
  return hash.digest("hex");
}

function differencesBetween(there: RunRecord, here: RunRecord): string[] {
  const settingsOf = ({ recipe, kernels }: RunRecord): Record<string, unknown> => ({
    ...recipe,
    init: undefined,
    core: kernels.core,
    precision: kernels.precision,
  });
  const [before, now] = [settingsOf(there), settingsOf(here)];
  const differences = Object.keys(now)
    .map((field) => [field, JSON.stringify(before[field]), JSON.stringify(now[field])])
    .filter(([, was, is]) => was !== is)
    .map(([field, was, is]) => `${field} was ${was}, and is now ${is}`);
  if (there.data !== here.data)
    differences.push("the data has other images, labels, groups or boxes, or another order");
  if (there.start !== here.start) differences.push(`the starting model, ${there.recipe.init}, was another`);
  return differences;
}
