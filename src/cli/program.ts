import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { InputError } from "../errors.js";
import { TooLargeError } from "../gpu/memory.js";
import { checkCommand } from "./check.js";
import { demoCommand } from "./demo.js";
import { doctorCommand } from "./doctor.js";
import { evaluateCommand } from "./evaluate.js";
import { explainCommand } from "./explain.js";
import { exportCommand } from "./export.js";
import { predictCommand } from "./predict.js";
import { say, stopProgress } from "./progress.js";
import { reportCommand } from "./report.js";
import { studyCommand } from "./study.js";
import { trainCommand } from "./train.js";
import { tuneCommand } from "./tune.js";

const { version, description } = createRequire(import.meta.url)("../../package.json") as Record<
  string,
  string
>;

const COMMANDS = [
  doctorCommand,
  checkCommand,
  trainCommand,
  evaluateCommand,
  predictCommand,
  explainCommand,
  studyCommand,
  reportCommand,
  demoCommand,
  exportCommand,
  tuneCommand,
];

export function newProgram(): Command {
  const program = new Command("lumengrad").description(description).version(version).exitOverride();
  for (const add of COMMANDS) add(program);
  return program;
}

/** Runs a command line, and gives its exit code: 0, 2 for bad input, or 1 for any other failure. */
export async function runCommand(args: string[]): Promise<number> {
  try {
    await newProgram().parseAsync(args, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    stopProgress();
    const advice =
      error instanceof TooLargeError ? " Use a smaller model or --image-size, and another --out." : "";
    say(`error: ${error instanceof Error ? error.message : String(error)}${advice}`);
    return error instanceof InputError ? 2 : 1;
  }
}
