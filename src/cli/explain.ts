import type { Command } from "commander";

/** Not built yet. */
export function explainCommand(program: Command): void {
  void program;
}
