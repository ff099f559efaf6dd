// Progress goes to stderr: a bar on a terminal, and otherwise a plain line now and then.
import { SingleBar } from "cli-progress";
import { inFlags } from "./wording.js";

const PLAIN_INTERVAL_MS = 15_000;

let bar: SingleBar | undefined;
let lastLineAt = performance.now();

export function say(line: string): void {
  stopProgress();
  process.stderr.write(`${inFlags(line)}\n`);
  lastLineAt = performance.now();
}

export function showProgress(title: string, done: number, total: number, detail: string = ""): void {
  if (!process.stderr.isTTY) {
    const due = performance.now() - lastLineAt > PLAIN_INTERVAL_MS;
    if (due) say(`${title}  ${Math.floor((100 * done) / total)}%  ${detail}`.trimEnd());
    return;
  }
  if (!bar) {
    const format = "{title} {bar} {percentage}%  {detail}";
    bar = new SingleBar({
      format,
      barsize: 20,
      barCompleteChar: "█",
      barIncompleteChar: "░",
      clearOnComplete: true,
      linewrap: true,
    });
    bar.start(total, done, { title, detail });
  }
  bar.setTotal(total);
  bar.update(done, { title, detail });
}

export function stopProgress(): void {
  bar?.stop();
  bar = undefined;
}

/** A callback that shows a count's progress under a title. */
export function counting(title: string): (done: number, total: number) => void {
  return (done, total) =>
    done < total ? showProgress(title, done, total, `${done} of ${total}`) : stopProgress();
}

export function formatBytes(bytes: number): string {
  return bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
