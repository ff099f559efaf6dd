import { createReadStream, existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { InputError } from "../errors.js";
import { decodeJson } from "../models/io/json.js";
import type { StoredModel } from "../models/stored.js";
import { decodeCheckpoint, encodeCheckpoint, type Checkpoint, type EpochLog } from "../train/checkpoint.js";
import type { RunStore } from "../train/run.js";
import { removeDrafts, replaceFile, replaceJson } from "./storage/files.js";
import { writeModel } from "./storage/model-folder.js";
import { decodeRecord, differencesBetween, encodeRecord, type RunRecord } from "./run-record.js";

const RECIPE_FILE = "recipe.json";
const LOG_FILE = "log.jsonl";
const CHECKPOINT_FILE = "checkpoint.safetensors";
/** Hidden files, such as the lock and drafts, and the system's own. */
export const IGNORED_FILE = /^(\.|Thumbs\.db$|desktop\.ini$)/;

/** A RUN folder. It belongs to one run, and refuses any other. */
export class RunFolder implements RunStore {
  readonly modelPath: string;

  private constructor(
    readonly path: string,
    /** Absent until a run has begun here. */
    readonly record?: RunRecord,
    private readonly lockLost?: AbortSignal,
  ) {
    this.modelPath = join(path, "model");
  }

  /** Reads the record, and writes nothing. Once `lockLost` is aborted, saving fails. */
  static async open(path: string, lockLost?: AbortSignal): Promise<RunFolder> {
    const names = await readdir(path).catch((cause: NodeJS.ErrnoException) => {
      if (cause.code === "ENOENT") return [] as string[];
      throw new InputError(`--out ${path} cannot be opened as a folder (${cause.code}). Choose another.`, {
        cause,
      });
    });
    if (names.every((name) => IGNORED_FILE.test(name))) return new RunFolder(path, undefined, lockLost);

    const file = join(path, RECIPE_FILE);
    const json = names.includes(RECIPE_FILE) ? decodeJson(await readFile(file), file) : undefined;
    if (!(json instanceof Object && "run" in json)) {
      throw new InputError(`--out ${path} holds files that are not a run's. Choose a new or empty folder.`);
    }
    return new RunFolder(path, decodeRecord(json, file), lockLost);
  }

  /** Records a new run, or checks that the one here is the same. Hold the folder's lock first. */
  async claim(run: RunRecord): Promise<void> {
    const { record } = this;
    if (record) this.refuseOthers(differencesBetween(record, run));
    await removeDrafts(this.path);
    if (JSON.stringify(record?.source) === JSON.stringify(run.source)) return;
    await replaceJson(join(this.path, RECIPE_FILE), encodeRecord({ ...(record ?? run), source: run.source }));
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
    this.lockLost?.throwIfAborted();
    await replaceFile(join(this.path, CHECKPOINT_FILE), encodeCheckpoint(checkpoint));
    await this.saveLog(checkpoint.log);
  }

  async saveModel(model: StoredModel): Promise<void> {
    this.lockLost?.throwIfAborted();
    await writeModel(this.modelPath, model);
  }

  private refuseOthers(differences: string[]): void {
    if (differences.length === 0) return;
    throw new InputError(
      `${this.path} holds a different run:\n${differences.map((line) => `  ${line}\n`).join("")}` +
        "Repeat that run's command to resume it, or choose another --out.",
    );
  }

  private async saveLog(log: EpochLog[]): Promise<void> {
    if (log.length === 0) return;
    await replaceFile(join(this.path, LOG_FILE), log.map((epoch) => `${JSON.stringify(epoch)}\n`).join(""));
  }
}
