import type { Command } from "commander";

/** Not built yet. */
export function demoCommand(program: Command): void {
  void program;
}
