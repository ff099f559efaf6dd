import type { Command } from "commander";

/** Not built yet. */
export function studyCommand(program: Command): void {
  void program;
}
