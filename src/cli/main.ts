#!/usr/bin/env node
import { runCommand } from "./program.js";

// A reader such as `head` may leave early, which is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});
// So that a write past `ulimit -f` fails with a message. With no other listener, proper-lockfile's ends the process.
process.on("SIGXFSZ", () => {});
process.exitCode = await runCommand(process.argv.slice(2));
