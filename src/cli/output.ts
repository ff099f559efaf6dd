import { say } from "./progress.js";

/** A reader such as `head` left early, or the terminal was closed. Nobody is waiting for the rest. */
const READER_LEFT = ["EPIPE", "EIO", "EOF", "ECONNRESET"];

/** Lets the work go on when its output is closed or full. Results that were lost still fail the command. */
export function guardOutput(): void {
  process.stderr.on("error", () => {});
  let failed = false;
  process.stdout.on("error", ({ code = "" }: NodeJS.ErrnoException) => {
    if (failed || READER_LEFT.includes(code)) return;
    failed = true;
    say(
      `error: The results could not be printed (${code}), as when a disk is full. Files that were saved are whole.`,
    );
  });
  process.on("exit", () => {
    if (failed) process.exitCode ||= 1;
  });
  // So that a write past `ulimit -f` fails with a message. With no other listener, proper-lockfile's ends the process.
  process.on("SIGXFSZ", () => {});
}
