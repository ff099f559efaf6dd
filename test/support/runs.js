import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { MAIN, readLog, readTensors } from "./command.js";

/** Starts `train`, and resolves once it has finished an epoch. */
export async function underWay(run, flags, nodeFlags = []) {
  const child = spawn(process.execPath, [...nodeFlags, MAIN, "train", "--out", run, ...flags]);
  let stderr = "";
  const ended = once(child, "close").then(([status]) => ({ status, stderr }));
  const trained = new Promise((resolve) =>
    child.stderr.on("data", (text) => /^epoch \d+\/\d+ +image/m.test((stderr += text)) && resolve()),
  );
  await Promise.race([trained, ended]);
  return { child, ended };
}

/** All that two runs must share to be the same. */
export const resultsOf = (run) => [
  readTensors(join(run, "checkpoint.safetensors")),
  readTensors(join(run, "model", "model.safetensors")),
  readLog(run).map((epoch) => ({ ...epoch, seconds: 0 })),
];
