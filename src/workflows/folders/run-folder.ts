// A run's folder: recipe.json, samples.csv, checkpoint.safetensors, log.jsonl, model/, and any teachers/ and features/.
import type { Sample } from "../../data/dataset.js";
import { InputError, option } from "../../errors.js";
import { decodeModel, encodeModel } from "../../models/io/model.js";
import type { StoredModel } from "../../models/stored.js";
import { openRun } from "../../records/migrations/index.js";
import {
  differencesBetween,
  encodeRun,
  RECIPE_FILE,
  SAMPLES_FILE,
  type RunRecord,
  type StoredRun,
} from "../../records/run-record.js";
import {
  decodeCheckpoint,
  encodeCheckpoint,
  type Checkpoint,
  type EpochLog,
} from "../../train/checkpoint.js";
import type { FeatureStore } from "../../train/frozen-features.js";
import { objectiveOf } from "../../train/objectives/index.js";
import { LOSS_SCALING } from "../../train/optimizer.js";
import type { RunStore } from "../../train/run.js";
import type { Platform } from "../platform.js";
import { FeatureFolder } from "./feature-folder.js";
import { jsonText } from "./json-files.js";
import { Place } from "./place.js";

const LOG_FILE = "log.jsonl";
const CHECKPOINT_FILE = "checkpoint.safetensors";

/** Nothing if the folder holds no run. A recipe.json may also be a user's own recipe. */
export async function readStoredRun(place: Place): Promise<StoredRun | undefined> {
  const json = await place.readJson(RECIPE_FILE);
  return json instanceof Object && "run" in json ? openRun(json, place) : undefined;
}

/** It belongs to one run, and refuses any other. */
export class RunFolder extends Place implements RunStore {
  readonly modelPath: string = this.pathOf("model");
  readonly testPath: string = this.pathOf("test.json");
  /** A study gives all its runs one, and a run gives its own to its teachers. */
  features: FeatureStore;
  private readonly teachers: RunFolder[] = [];
  private saved = false;

  private constructor(
    platform: Platform,
    path: string,
    /** Absent until a run has begun here. */
    readonly record?: StoredRun,
    private readonly lockLost?: AbortSignal,
  ) {
    super(platform, path);
    this.features = new FeatureFolder(platform, path);
  }

  /** Reads the record, and writes nothing. Once `lockLost` is aborted, saving fails. */
  static async open(platform: Platform, path: string, lockLost?: AbortSignal): Promise<RunFolder> {
    const place = new Place(platform, path);
    const isEmpty = await place.holdsNoRecord();
    const record = await readStoredRun(place);
    if (record || isEmpty) return new RunFolder(platform, path, record, lockLost);
    throw new InputError(
      `${option("out", path)} holds files that are not a run's. Choose a new or empty folder.`,
    );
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

  /** Records a new run, or checks that the one here is the same. The samples have their splits. Hold the lock first. */
  async claim(run: RunRecord, samples: Sample[]): Promise<void> {
    const { record } = this;
    const differences = record ? differencesBetween(record, run) : [];
    // A change of settings may move the splits too, and is then the cause to name.
    if (record && differences.length === 0 && !(await record.holds(samples)))
      differences.push("other samples are held out of training");
    if (differences.length > 0) throw this.refusal(differences, "out");
    await this.platform.storage.removeDrafts?.(this.path);
    // Only the data's whereabouts may change.
    const { recipe, adapter, software, kernels, movedFrom } = record ?? run;
    await this.saveRecord({ ...run, recipe, adapter, software, kernels, movedFrom }, samples);
  }

  refusal(differences: string[], concerns: "out" | "data"): InputError {
    return new InputError(
      `${this.path} holds a different run:\n${differences.map((line) => `  ${line}\n`).join("")}` +
        `Repeat that run's command to resume it, or choose another ${option("out")}.`,
      { option: concerns },
    );
  }

  /** Claims the run that is here for another adapter, and that adapter's kernels. */
  async moveTo(run: RunRecord, samples: Sample[]): Promise<void> {
    const { adapter, kernels, recipe } = this.record!;
    await this.claim({ ...run, kernels }, samples);
    const teachers = Object.keys(objectiveOf(recipe).teachers ?? {}).map((name) => this.teacher(name));
    for (const folder of [this, ...teachers]) {
      const checkpoint = await folder.loadCheckpoint();
      if (!checkpoint) continue;
      // The loss scales and the micro-batches suited the old kernels. The record goes last, so a kill redoes this.
      for (const [name, { values }] of checkpoint.tensors)
        if (name.endsWith("optimizer.loss_scale")) values.fill(LOSS_SCALING[run.kernels.precision].first);
      await folder.saveCheckpoint({ ...checkpoint, partSize: undefined });
    }
    await this.saveRecord({ ...run, recipe, movedFrom: adapter }, samples);
  }

  /** The epochs that have ended. */
  async readLog(): Promise<EpochLog[]> {
    if (!(await this.exists(LOG_FILE))) return [];
    const lines = new TextDecoder().decode(await this.read(LOG_FILE)).split("\n");
    try {
      return lines.filter((line) => line.trim()).map((line) => JSON.parse(line) as EpochLog);
    } catch (cause) {
      throw new InputError(`${this.pathOf(LOG_FILE)} is damaged. Put back the one that the run wrote.`, {
        cause,
      });
    }
  }

  async loadCheckpoint(): Promise<Checkpoint | undefined> {
    const file = this.pathOf(CHECKPOINT_FILE);
    if (!(await this.exists(CHECKPOINT_FILE))) {
      if (!(await this.exists(LOG_FILE))) return undefined;
      throw new InputError(
        `${file} is gone, so this run cannot resume. Put it back, or choose another ${option("out")}.`,
      );
    }
    const checkpoint = decodeCheckpoint(await this.read(CHECKPOINT_FILE), file);
    // The run may have died between the two files.
    await this.saveLog(checkpoint.log);
    return checkpoint;
  }

  async saveCheckpoint(checkpoint: Checkpoint): Promise<void> {
    this.lockLost?.throwIfAborted();
    await this.write(CHECKPOINT_FILE, encodeCheckpoint(checkpoint));
    this.saved = true;
    await this.saveLog(checkpoint.log);
  }

  loadModel(): Promise<StoredModel> {
    return decodeModel((file) => this.read(`model/${file}`), this.modelPath);
  }

  async saveModel(model: StoredModel): Promise<void> {
    this.lockLost?.throwIfAborted();
    for (const [file, bytes] of encodeModel(model)) await this.write(`model/${file}`, bytes);
  }

  /** The test's scores go first, since they were of the earlier decision. With no test, a file of that name is the user's. */
  async replaceDecision(model: StoredModel, hasTest: boolean): Promise<void> {
    if (hasTest) await this.platform.storage.remove(this.testPath);
    await this.saveModel(model);
  }

  private async saveRecord(record: RunRecord, samples: Sample[]): Promise<void> {
    const files = await this.outdated([
      [SAMPLES_FILE, this.sampleTable(samples)],
      [RECIPE_FILE, jsonText(encodeRun(record))],
    ]);
    await this.writeRecord(files);
  }

  private async saveLog(log: EpochLog[]): Promise<void> {
    if (log.length === 0) return;
    await this.write(LOG_FILE, log.map((epoch) => `${JSON.stringify(epoch)}\n`).join(""));
  }
}
