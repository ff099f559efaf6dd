import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { countsOf } from "../collections.js";
import type { Inspection } from "../data/inspect.js";
import { counted } from "../phrases.js";
import { InputError } from "../errors.js";
import { writeContactSheet } from "../node/images/contact-sheet.js";
import { inspectData } from "../node/datasets.js";
import { estimateRun, type Estimate } from "../train/estimate.js";
import { planRun, type Plan } from "../train/plan.js";
import { previewRows } from "../train/preview.js";
import { formatTable, onDevice, printJson } from "./common.js";
import { formatBytes, formatDuration, say } from "./progress.js";
import { dataOptions, readDesign, withRecipeFlags, type RecipeFlags } from "./recipe-flags.js";
import { inFlags } from "./wording.js";

interface CheckFlags extends RecipeFlags {
  sheet?: string;
  estimate: boolean;
  json?: boolean;
}

interface Findings extends Pick<Inspection, "found" | "skipped" | "problems" | "duplicates"> {
  samples: number;
  pairs: number;
  groups: number;
  classes: Record<string, number>;
  groupsByClass: Record<string, number>;
  warnings: string[];
  splits?: Record<string, number>;
  sheet?: string;
  estimate?: Estimate;
}

export function checkCommand(program: Command): void {
  const command = program
    .command("check")
    .description("show what would be trained on, and every problem with it")
    .argument("<data...>", "manifests or folders");
  withRecipeFlags(command)
    .option("--sheet <file.png>", "where to write the contact sheet; a temporary folder by default")
    .option("--no-estimate", "do not time a training step")
    .option("--json", "print the findings as JSON")
    .action(check);
}

async function check(paths: string[], flags: CheckFlags): Promise<void> {
  if (flags.sheet !== undefined && !/\.png$/i.test(flags.sheet))
    throw new InputError(`--sheet ${flags.sheet} must end in .png.`);
  const warnings: string[] = [];
  // The data can be checked without the recipe's own starting model, as on a machine with no network.
  const design = await readDesign(flags, ({ message }) =>
    warnings.push(`Checked with the recipe's own preprocessing, not its starting model's. ${message}`),
  );
  const inspection = await inspectData(paths, dataOptions(design, flags));
  const findings = summarise(inspection, warnings);
  try {
    let plan: Plan | undefined;
    try {
      plan = planRun(design, inspection.dataset);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // With samples skipped, what is left may be too little for that reason alone.
      if (findings.problems.length === 0) findings.problems.push(error.message);
    }
    if (plan) await rehearse(plan, flags, findings);
  } finally {
    await inspection.dataset.close();
    if (flags.json) printJson(findings);
    else console.log(inFlags(formatFindings(findings)));
  }
  if (findings.problems.length > 0)
    throw new InputError(`${counted(findings.problems.length, "problem")} to fix before training.`);
}

function summarise(
  { dataset, found, skipped, problems, duplicates }: Inspection,
  warnings: string[],
): Findings {
  const { samples, classes } = dataset;
  const groupsIn = (some: typeof samples): number => new Set(some.map(({ group }) => group)).size;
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
    warnings: [...warnings, ...dataset.warnings],
  };
}

/** Adds what only a plan can tell: its splits, its contact sheet and, if nothing is wrong, its cost. */
async function rehearse(plan: Plan, flags: CheckFlags, findings: Findings): Promise<void> {
  const { train, validation, test } = plan.splits;
  findings.splits = { train: train.length, validation: validation.length, test: test.length };
  findings.warnings.push(...plan.notes);
  await onDevice({ core: flags.core, precision: plan.recipe.precision }, async (device) => {
    const sheet = flags.sheet ?? join(await mkdtemp(join(tmpdir(), "lumengrad-check-")), "contact-sheet.png");
    await writeContactSheet(sheet, await previewRows(device, plan));
    findings.sheet = sheet;
    if (!flags.estimate || findings.problems.length > 0) return;
    say("Timing a training step; --no-estimate leaves this out.");
    findings.estimate = await estimateRun(device, plan);
  });
}

function formatFindings(findings: Findings): string {
  const { found, skipped, samples, pairs, groups, classes, groupsByClass, splits, sheet, estimate } =
    findings;
  const lines = [
    `Found ${counted(found, "sample")}: ${samples} usable, ${skipped} skipped. ${counted(pairs, "pair")}, ${counted(groups, "group")}.`,
    formatTable([
      ["class", "samples", "groups"],
      ...Object.entries(classes).map(([name, count]) => [name, count, groupsByClass[name]]),
    ]),
  ];
  if (splits)
    lines.push(
      `Split: ${splits.train} for training, ${splits.validation} for validation, ${splits.test} for the test.`,
    );
  if (sheet) lines.push(`Contact sheet: ${sheet}`);
  if (estimate) {
    const time = `${formatDuration(estimate.seconds)} (${formatDuration(estimate.secondsPerEpoch)} an epoch)`;
    lines.push(
      `On this adapter, training takes about ${time} and ${formatBytes(estimate.gpuBytes)} of GPU memory.`,
    );
  }
  lines.push(
    ...findings.duplicates.map((places) => `Duplicate: ${places.join("; ")}`),
    ...findings.warnings.map((warning) => `Note: ${warning}`),
    ...findings.problems.map((problem) => `Problem: ${problem}`),
  );
  return [...lines, ...(findings.problems.length === 0 ? ["No problems."] : [])].join("\n");
}
