import type { Command } from "commander";
import { describeNearDuplicates } from "../data/inspect.js";
import { describeShortcut } from "../data/shortcuts/shortcuts.js";
import { InputError } from "../errors.js";
import { counted, formatDuration } from "../phrases.js";
import { check, checkJobOptions, type CheckOptions, type CheckResult } from "../workflows/check.js";
import { formatTable, platform, printJson, type Flags } from "./common.js";
import { withFlags } from "./flags.js";
import { narrator } from "./narrator.js";
import { formatBytes } from "./progress.js";
import { inFlags } from "./wording.js";

export function checkCommand(program: Command): void {
  const command = program
    .command("check")
    .description("show what would be trained on, and every problem with it")
    .argument("<data...>", "manifests or folders");
  withFlags(command, checkJobOptions.shape).option("--json", "print the findings as JSON").action(run);
}

async function run(data: string[], { json, ...flags }: Flags<CheckOptions, "data">): Promise<void> {
  const narrate = narrator();
  let findings: CheckResult | undefined;
  try {
    findings = await check(platform, {
      ...flags,
      data,
      onEvent: (event) => (event.kind === "checked" ? ({ findings } = event) : narrate(event)),
    });
  } finally {
    // What was found in the data is of use even if no device could be opened.
    if (findings && json) printJson(findings);
    else if (findings) console.log(inFlags(formatFindings(findings)));
  }
  if (findings.problems.length > 0)
    throw new InputError(`${counted(findings.problems.length, "problem")} to fix before training.`);
}

function formatFindings(findings: CheckResult): string {
  const { found, skipped, samples, pairs, groups, classes, groupsByClass, splits, sheet, estimate } =
    findings;
  const lines = [
    ...findings.readings,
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
  if (findings.manifest) lines.push(`Manifest: ${findings.manifest}`);
  if (sheet) lines.push(`Contact sheet: ${sheet}`);
  if (estimate) {
    const { seconds, secondsPerEpoch } = estimate;
    const time = `${formatDuration(seconds)} (${secondsPerEpoch > 0 ? `${formatDuration(secondsPerEpoch)} an epoch` : "to encode the items, once"})`;
    lines.push(
      `On this adapter, training takes about ${time} and ${formatBytes(estimate.gpuBytes)} of GPU memory.`,
    );
  }
  const alarms = findings.shortcuts.map(describeShortcut);
  return [
    ...lines,
    ...findings.duplicates.map((places) => `Duplicate: ${places.join("; ")}`),
    ...findings.nearDuplicates.map((pair) => `Near-duplicate: ${describeNearDuplicates(pair)}`),
    ...findings.warnings.map((warning) => `${alarms.includes(warning) ? "Shortcut" : "Note"}: ${warning}`),
    ...findings.problems.map((problem) => `Problem: ${problem}`),
    ...(findings.problems.length === 0 ? ["No problems."] : []),
  ].join("\n");
}
