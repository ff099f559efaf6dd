import { z } from "zod";
import { countsOf } from "../collections.js";
import { asRows, describeCases } from "../data/bags/gather.js";
import type { Picture, Sample } from "../data/dataset.js";
import { type Grouping, groupingOf } from "../data/groups/grouping.js";
import { contactSheet } from "../data/images/contact-sheet.js";
import type { Inspection } from "../data/inspect.js";
import { withSplits } from "../data/sample-table.js";
import { describeShortcut, findShortcuts, type Shortcut } from "../data/shortcuts/shortcuts.js";
import { smallClassWarnings } from "../data/splits/small-classes.js";
import { InputError, option } from "../errors.js";
import { estimateEncoding, previewCases } from "../train/bags/rehearsal.js";
import { estimateRun, type Estimate } from "../train/estimate.js";
import { planRun, type Plan } from "../train/plan.js";
import { previewRows } from "../train/preview.js";
import { Place } from "./folders/place.js";
import { CONTACT_SHEET } from "./outputs/kinds.js";
import { manifestKind } from "./outputs/manifest-kind.js";
import { type Output, outputOptions, Outputs } from "./outputs/outputs.js";
import type { Platform } from "./platform.js";
import { checkCovariatesFor, covariateOptions, describeCovariates } from "./steps/covariates.js";
import { dataOptions, inspectData, sourceOf } from "./steps/data.js";
import { needsOf, readDesign, recipeOptions } from "./steps/design.js";
import { deviceOptions, onDevice } from "./steps/device.js";
import { checkOptions, Job, jobOptions, pathOption } from "./steps/job.js";
import { clearOf, exposureOfStart } from "./steps/leaks.js";
import { slideSheet } from "./steps/slide-maps.js";
import { runOptions, withMicroBatch } from "./steps/train-run.js";

export const checkJobOptions = z.strictObject({
  ...dataOptions,
  ...recipeOptions,
  ...covariateOptions,
  sheet: pathOption
    .regex(/\.png$/i, "must end in .png")
    .optional()
    .meta({ value: "file.png", help: "where to write the contact sheet; a temporary folder by default" }),
  writeManifest: pathOption
    .regex(/\.csv$/i, "must end in .csv")
    .optional()
    .meta({ value: "file.csv", help: "write the samples, as they were understood, as a plain manifest" }),
  ...outputOptions,
  estimate: z.boolean().default(true).meta({ helpOff: "do not time a training step" }),
  microBatch: runOptions.microBatch,
  ...deviceOptions,
  ...jobOptions,
});

export type CheckOptions = z.input<typeof checkJobOptions>;

export interface CheckResult extends Pick<
  Inspection,
  "readings" | "found" | "skipped" | "problems" | "duplicates" | "nearDuplicates"
> {
  samples: number;
  pairs: number;
  groups: number;
  /** Whether the groups are the user's own, were found in the data, or are not known to be patients. */
  grouping: Grouping;
  /** What predicts the label besides the pictures' content. Each has a sentence in `warnings`. */
  shortcuts: Shortcut[];
  classes: Record<string, number>;
  groupsByClass: Record<string, number>;
  warnings: string[];
  splits?: Record<string, number>;
  manifest?: string;
  sheet?: string;
  estimate?: Estimate;
}

/** For a front that shows the samples themselves, as the page's thumbnails do. */
export interface CheckHooks {
  onSamples?(samples: Sample[]): void;
}

/** Finds what would be trained on. Problems with the data are listed in the result, and not thrown. */
export async function check(
  platform: Platform,
  given: CheckOptions,
  hooks: CheckHooks = {},
): Promise<CheckResult> {
  const options = checkOptions(checkJobOptions, given);
  const outputs = new Outputs(platform, options);
  const job = new Job(outputs.platform, options);
  await outputs.claim([
    options.sheet !== undefined && sheetAt(options.sheet),
    options.writeManifest !== undefined && manifestAt(platform, options.writeManifest),
  ]);
  const warnings: string[] = [];
  // The data can be checked without the recipe's own starting model, as on a machine with no network.
  const design = await readDesign(job, options, ({ message }) =>
    warnings.push(`Checked with the recipe's own preprocessing, not its starting model's. ${message}`),
  );
  const needs = { ...needsOf(design), decodesItems: true };
  // `auto` may leave the paired images unused, but they are still the user's data, to count, check and write.
  const { modality, pool } = design.recipe;
  if (design.isAuto && !options.alignment && modality === "image" && !pool)
    needs.modalities = ["image", "paired"];
  const inspection = await inspectData(job, sourceOf(options), needs);
  try {
    hooks.onSamples?.(inspection.dataset.samples);
    const findings = summarise(inspection, warnings);
    let plan: Plan | undefined;
    try {
      const planned = await clearOf(
        await exposureOfStart(job, design.recipe),
        planRun(design, inspection.dataset),
      );
      checkCovariatesFor(planned, options.covariate);
      findings.readings.push(...describeCovariates(planned.dataset.samples, options.covariate));
      plan = withMicroBatch(planned, options.microBatch);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // With samples skipped, what is left may be too little for that reason alone.
      if (findings.problems.length === 0) findings.problems.push(error.message);
    }
    const { samples } = inspection.dataset;
    if (options.writeManifest !== undefined && samples.length > 0) {
      const table = plan ? withSplits(samples, plan.splits) : samples;
      findings.manifest = await writeManifest(
        job,
        outputs,
        options.writeManifest,
        table.flatMap(asRows),
        options,
      );
    }
    // A slide that was refused is on the sheet too, so it is drawn even if nothing can be trained.
    if (inspection.slides.length > 0)
      findings.sheet = await writeSheet(
        job,
        outputs,
        await slideSheet(job, inspection.slides),
        options.sheet,
      );
    if (!plan) return findings;
    const { train, validation, test } = plan.splits;
    findings.splits = { train: train.length, validation: validation.length, test: test.length };
    findings.warnings.push(...smallClassWarnings(plan.splits, plan.dataset.classes), ...plan.notes);
    job.emit({ kind: "checked", findings });
    const estimate = options.estimate && findings.problems.length === 0 && !plan.dataset.features;
    if (findings.sheet && !estimate) return findings;
    const rehearsal = await rehearse(job, outputs, plan, { ...options, estimate }, findings.sheet);
    return { ...findings, ...rehearsal };
  } finally {
    await inspection.dataset.close();
  }
}

function summarise(
  { dataset, readings, found, skipped, problems, duplicates, nearDuplicates }: Inspection,
  warnings: string[],
): CheckResult {
  const { samples, classes } = dataset;
  const groupsIn = (some: typeof samples): number => new Set(some.map(({ group }) => group)).size;
  const shortcuts = findShortcuts(samples);
  const sizes = countsOf(samples.map(({ label }) => label));
  return {
    found,
    skipped,
    samples: samples.length,
    pairs: samples.filter(({ paired }) => paired).length,
    groups: groupsIn(samples),
    classes: Object.fromEntries(classes.map((name) => [name, sizes.get(name)!])),
    groupsByClass: Object.fromEntries(
      classes.map((name) => [name, groupsIn(samples.filter(({ label }) => label === name))]),
    ),
    problems,
    duplicates,
    warnings: [...warnings, ...dataset.warnings, ...shortcuts.map(describeShortcut)],
    nearDuplicates,
    readings: samples[0]?.items
      ? [...readings, `Each sample is a whole case: ${describeCases(samples)}.`]
      : readings,
    grouping: groupingOf(samples),
    shortcuts,
  };
}

function sheetAt(path: string): Output {
  return { path, kind: CONTACT_SHEET, option: "sheet" };
}

function manifestAt(platform: Platform, path: string, text?: string): Output {
  return { path, kind: manifestKind(platform, text), option: "writeManifest" };
}

async function writeManifest(
  job: Job,
  outputs: Outputs,
  path: string,
  samples: Sample[],
  { bitDepth, microns, slideMicrons }: z.output<typeof checkJobOptions>,
): Promise<string> {
  const text = new Place(job.platform, job.platform.paths.dirname(path)).sampleTable(samples);
  await outputs.write(manifestAt(job.platform, path, text), text);
  await job.platform.storage.receipts?.add(path);
  const needed = Object.entries({ bitDepth, microns, slideMicrons }).flatMap(([name, value]) =>
    value ? option(name, value) : [],
  );
  if (needed.length > 0) job.note(`Read ${path} with ${needed.join(" ")} to have the same data.`);
  return path;
}

async function writeSheet(
  { platform }: Job,
  outputs: Outputs,
  sheet: Picture,
  chosen?: string,
): Promise<string> {
  const path = chosen ?? platform.paths.join(await platform.storage.temporaryFolder(), "contact-sheet.png");
  await outputs.write(sheetAt(path), await platform.encodeImage(sheet, "png"));
  return path;
}

/** What needs a device: the contact sheet, unless it is `written` already, and the cost of training. */
function rehearse(
  job: Job,
  outputs: Outputs,
  plan: Plan,
  options: z.output<typeof checkJobOptions>,
  written?: string,
): Promise<Pick<CheckResult, "sheet" | "estimate">> {
  return onDevice(job, { ...options, precision: plan.recipe.precision }, async (device) => {
    const { pool } = plan.recipe;
    const preview = (): Promise<Picture[][]> => (pool ? previewCases(plan) : previewRows(device, plan));
    const sheet = written ?? (await writeSheet(job, outputs, contactSheet(await preview()), options.sheet));
    if (!options.estimate) return { sheet };
    job.signal.throwIfAborted();
    job.status(`Timing a training step; ${option("estimate", false)} leaves this out.`);
    return { sheet, estimate: await (pool ? estimateEncoding : estimateRun)(device, plan) };
  });
}
