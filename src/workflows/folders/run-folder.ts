// A run's folder: recipe.json, checkpoint.safetensors, log.jsonl, model/, and any teachers/ and features/.
import { InputError, option } from "../../errors.js";
import { decodeModel, encodeModel } from "../../models/io/model.js";
import type { StoredModel } from "../../models/stored.js";
import {
  decodeCheckpoint,
  encodeCheckpoint,
  type Checkpoint,
  type EpochLog,
} from "../../train/checkpoint.js";
import type { FeatureStore } from "../../train/frozen-features.js";
import { objectiveOf } from "../../train/objectives/index.js";
import { LOSS_SCALING } from "../../train/optimizer.js";
import type { Plan } from "../../train/plan.js";
import type { RunStore } from "../../train/run.js";
import type { Platform, Storage } from "../platform.js";
import { FeatureFolder } from "./feature-folder.js";
import { readJson, writeJson } from "./json-files.js";
import { decodeRecord, differencesBetween, encodeRecord, type RunRecord } from "./run-record.js";

export const RECIPE_FILE = "recipe.json";
const LOG_FILE = "log.jsonl";
const CHECKPOINT_FILE = "checkpoint.safetensors";
/** Hidden files, such as the lock and drafts, and the system's own. */
export const IGNORED_FILE = /^(\.|Thumbs\.db$|desktop\.ini$)/;

/** It belongs to one run, and refuses any other. */
export class RunFolder implements RunStore {
  readonly modelPath: string;
  readonly testPath: string;
  /** A study gives all its runs one, and a run gives its own to its teachers. */
  features: FeatureStore;
  private readonly storage: Storage;
  private readonly teachers: RunFolder[] = [];
  private saved = false;
  /** Whether `record` is ahead of its file. */
  private hasGrown = false;

  private constructor(
    private readonly platform: Platform,
    readonly path: string,
    /** Absent until a run has begun here. */
    readonly record?: RunRecord,
    private readonly lockLost?: AbortSignal,
  ) {
    this.storage = platform.storage;
    this.modelPath = this.pathOf("model");
    this.testPath = this.pathOf("test.json");
    this.features = new FeatureFolder(platform, path);
  }

  /** Reads the record, and writes nothing. Once `lockLost` is aborted, saving fails. */
  static async open(platform: Platform, path: string, lockLost?: AbortSignal): Promise<RunFolder> {
    const names = await platform.storage.list(path);
    if (names.every((name) => IGNORED_FILE.test(name)))
      return new RunFolder(platform, path, undefined, lockLost);

    const file = platform.paths.join(path, RECIPE_FILE);
    const json = names.includes(RECIPE_FILE) ? await readJson(platform.storage, file) : undefined;
    if (!(json instanceof Object && "run" in json))
      throw new InputError(
        `${option("out", path)} holds files that are not a run's. Choose a new or empty folder.`,
      );
    return new RunFolder(platform, path, decodeRecord(json, file), lockLost);
  }

  /** Whether a checkpoint has been saved since the folder was opened, the run's own or a teacher's. */
  get hasSaved(): boolean {
    return this.saved || this.teachers.some(({ hasSaved }) => hasSaved);
  }

  /** It has no record of its own, since all of it follows from the run's. */
  teacher(name: string): RunFolder {
    const folder = new RunFolder(this.platform, this.pathOf("teachers", name), undefined, this.lockLost);
    folder.features = this.features;
    this.teachers.push(folder);
    return folder;
  }

  /**
   * The same run in a study that has grown: it may have more epochs, and its data the images that another variant
   * reads. Nothing is written until it is claimed.
   */
  async grownTo({ recipe: { epochs }, dataset }: Plan): Promise<RunFolder> {
    const { record } = this;
    if (!record || (epochs <= record.recipe.epochs && dataset.fingerprint === record.data)) return this;
    const grown = { ...record, data: dataset.fingerprint };
    if (epochs > record.recipe.epochs) {
      // Refuses a run whose checkpoint is gone or damaged, while it is still whole at its old length.
      await this.loadCheckpoint();
      grown.recipe = { ...record.recipe, epochs };
      grown.extendedFrom = [...(record.extendedFrom ?? []), record.recipe.epochs];
    }
    const folder = new RunFolder(this.platform, this.path, grown, this.lockLost);
    folder.hasGrown = true;
    return folder;
  }

  /** Records a new run, or checks that the one here is the same. Hold the folder's lock first. */
  async claim(run: RunRecord): Promise<void> {
    const { record } = this;
    if (record) this.refuseOthers(record, run);
    await this.storage.removeDrafts?.(this.path);
    if (!this.hasGrown && JSON.stringify(record?.source) === JSON.stringify(run.source)) return;
    await writeJson(
      this.storage,
      this.pathOf(RECIPE_FILE),
      encodeRecord({ ...(record ?? run), source: run.source, home: run.home }),
    );
  }

  /** Claims the run that is here for another adapter, and that adapter's kernels. */
  async moveTo(run: RunRecord): Promise<void> {
    const { adapter, kernels, recipe, lineage, extendedFrom } = this.record!;
    await this.claim({ ...run, kernels });
    const teachers = Object.keys(objectiveOf(recipe).teachers ?? {}).map((name) => this.teacher(name));
    for (const folder of [this, ...teachers]) {
      const checkpoint = await folder.loadCheckpoint();
      if (!checkpoint) continue;
      // The loss scales and the micro-batches suited the old kernels. The record goes last, so a kill redoes this.
      for (const [name, { values }] of checkpoint.tensors)
        if (name.endsWith("optimizer.loss_scale")) values.fill(LOSS_SCALING[run.kernels.precision].first);
      await folder.saveCheckpoint({ ...checkpoint, partSize: undefined });
    }
    await writeJson(
      this.storage,
      this.pathOf(RECIPE_FILE),
      encodeRecord({ ...run, recipe, lineage, extendedFrom, movedFrom: adapter }),
    );
  }

  /** The epochs that have ended. */
  async readLog(): Promise<EpochLog[]> {
    const file = this.pathOf(LOG_FILE);
    if (!(await this.storage.exists(file))) return [];
    const lines = new TextDecoder().decode(await this.storage.read(file)).split("\n");
    try {
      return lines.filter((line) => line.trim()).map((line) => JSON.parse(line) as EpochLog);
    } catch (cause) {
      throw new InputError(`${file} is damaged. Put back the one that the run wrote.`, { cause });
    }
  }

  async loadCheckpoint(): Promise<Checkpoint | undefined> {
    const file = this.pathOf(CHECKPOINT_FILE);
    if (!(await this.storage.exists(file))) {
      if (!(await this.storage.exists(this.pathOf(LOG_FILE)))) return undefined;
      throw new InputError(
        `${file} is gone, so this run cannot resume. Put it back, or choose another ${option("out")}.`,
      );
    }
    const checkpoint = decodeCheckpoint(await this.storage.read(file), file);
    // The run may have died between the two files.
    await this.saveLog(checkpoint.log);
    return checkpoint;
  }

  async saveCheckpoint(checkpoint: Checkpoint): Promise<void> {
    this.lockLost?.throwIfAborted();
    await this.storage.write(this.pathOf(CHECKPOINT_FILE), encodeCheckpoint(checkpoint));
    this.saved = true;
    await this.saveLog(checkpoint.log);
  }

  loadModel(): Promise<StoredModel> {
    return decodeModel((file) => this.storage.read(this.pathOf("model", file)), this.modelPath);
  }

  async saveModel(model: StoredModel): Promise<void> {
    this.lockLost?.throwIfAborted();
    for (const [file, bytes] of encodeModel(model))
      await this.storage.write(this.pathOf("model", file), bytes);
  }

  /** The test's scores go first, since they were of the earlier decision. */
  async replaceDecision(model: StoredModel): Promise<void> {
    await this.storage.remove(this.testPath);
    await this.saveModel(model);
  }

  private pathOf(...names: string[]): string {
    return this.platform.paths.join(this.path, ...names);
  }

  private refuseOthers(there: RunRecord, here: RunRecord): void {
    const differences = differencesBetween(there, here);
    if (differences.length === 0) return;
    throw new InputError(
      `${this.path} holds a different run:\n${differences.map((line) => `  ${line}\n`).join("")}` +
        `Repeat that run's command to resume it, or choose another ${option("out")}.`,
      { option: there.data === here.data ? "out" : "data" },
    );
  }

  private async saveLog(log: EpochLog[]): Promise<void> {
    if (log.length === 0) return;
    await this.storage.write(
      this.pathOf(LOG_FILE),
      log.map((epoch) => `${JSON.stringify(epoch)}\n`).join(""),
    );
  }
}
