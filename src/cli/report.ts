import type { Command } from "commander";
import { report, reportOptions, type ReportOptions } from "../workflows/report.js";
import { platform, type Flags } from "./common.js";
import { withFlags } from "./flags.js";
import { narrator } from "./narrator.js";

export function reportCommand(program: Command): void {
  const command = program
    .command("report")
    .description("write report.html, with its figures and tables, for a study or a run")
    .argument("<folder>", "a study's or a run's folder")
    .argument("[data...]", "its data, if that has moved, or other labelled data to score beside it");
  withFlags(command, reportOptions.shape).action(run);
}

async function run(
  folder: string,
  paths: string[],
  flags: Flags<ReportOptions, "folder" | "data">,
): Promise<void> {
  const data = paths.length > 0 ? paths : undefined;
  console.log((await report(platform, { ...flags, folder, data, onEvent: narrator() })).report);
}
