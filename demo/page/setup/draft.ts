// A run that is being set up. A new folder gets a new draft, and so a new name and new answers.
import { signal } from "@preact/signals";
import type { Shortcut } from "../../../src/data/shortcuts/shortcuts.js";
import { splitPath } from "../../../src/data/sources/files.js";
import type { DecisionOptions } from "../../../src/evaluate/operating-point.js";
import { firstFreeName } from "../../free-name.js";
import { TINY } from "../../tiny-recipe.js";
import type { DataChoice, Settings } from "../../worker/jobs/requests.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { folderOf } from "../data/folder.js";
import { FolderReading } from "../data/reading.js";
import { jobs } from "../train/activity.js";
import { runs, startRun } from "../train/runs.js";
import { type ModelChoice, settingsOf, startOf } from "./starts.js";
import { type StudyForm, studyOf } from "./study-fields.js";

/** No path is a slash alone. */
export const NO_SHEET = "/";

export class Draft {
  /** What is left empty here is worked out from the folder. */
  readonly answers = signal<{ name?: string; testOn?: string; isStudy?: boolean }>({});
  readonly model = signal<ModelChoice>({});
  /** What the user changes of the model's own settings. */
  readonly changes = signal<Settings>({});
  readonly decision = signal<DecisionOptions>({});
  readonly study = signal<StudyForm>({});

  constructor(
    readonly reading: FolderReading,
    readonly synthetic: boolean,
  ) {}

  get name(): string {
    const taken = runs.value.map(({ name }) => name);
    return firstFreeName(this.answers.value.name?.trim() || this.reading.folder.name, taken);
  }

  /** The sheet to test on. Unless the user says, it is one that is named so and has the same kind of rows. */
  get testSheet(): string | undefined {
    const { reading } = this;
    const [{ testOn }, spare] = [this.answers.value, reading.sheets.length > 0 ? reading.spareSheets() : []];
    if (testOn) return spare.find(({ path }) => path === testOn)?.path;
    const needed = Object.entries({ ...reading.found, ...reading.choice.value.column })
      .filter(([role]) => role === "image" || role === "label")
      .map(([, heading]) => heading);
    return spare.find(
      ({ path, headings }) =>
        /test/i.test(splitPath(path)[1]) && needed.every((each) => headings.includes(each)),
    )?.path;
  }

  get settings(): Settings {
    const changes = Object.entries(this.changes.value).filter(([, value]) => value !== undefined);
    // With another sheet to test on, one model need not spare any of its own images.
    const test = this.testSheet !== undefined && !this.answers.value.isStudy ? 0 : undefined;
    return { ...settingsOf(this.model.value), test, ...Object.fromEntries(changes) };
  }

  start(shortcuts: Shortcut[]): Promise<void> {
    const { name, synthetic, settings, reading } = this;
    const source = reading.choice.value;
    const request = {
      name,
      source,
      synthetic,
      shortcuts,
      test: testOn(this.testSheet, source),
      decision: this.decision.value,
    };
    const design = this.answers.value.isStudy ? studyOf(this.study.value, settings) : { settings };
    return startRun({ ...request, ...design }, [reading.folder], startOf(this.model.value));
  }
}

/** A test sheet is read as the data is, but it needs no split, and its paired images are not read. */
function testOn(sheet: string | undefined, source: DataChoice): DataChoice | undefined {
  const { split, paired, ...column } = source.column ?? {};
  return sheet === undefined ? undefined : { ...source, data: [sheet], column };
}

export const draft = signal<Draft>();

export async function takeFolder(files: PickedFile[], synthetic: boolean = false): Promise<void> {
  const folder = folderOf(files);
  draft.value = new Draft(new FolderReading(folder, await jobs.contentsOf(folder.files)), synthetic);
}

export async function showSample(): Promise<void> {
  await takeFolder((await jobs.syntheticFolder()).files, true);
}

/** The tiny model learns the sample in seconds on a GPU, and in a few minutes without one. */
export async function runSample(): Promise<void> {
  const { files, source, test } = await jobs.syntheticFolder();
  const settings = { recipe: TINY, init: "none" };
  await startRun({ name: "sample", source, test, synthetic: true, settings, decision: {} }, [
    folderOf(files),
  ]);
}
