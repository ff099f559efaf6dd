import type { Command } from "commander";

/** Not built yet. */
export function exportCommand(program: Command): void {
  void program;
}
