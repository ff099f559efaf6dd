import type { Command } from "commander";

/** Not built yet. */
export function reportCommand(program: Command): void {
  void program;
}
