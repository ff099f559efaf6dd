import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as assert from "uvu/assert";
import { decodeSafetensors } from "#dist/models/io/safetensors.js";

export const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
export const FIXTURES = fileURLToPath(new URL("../fixtures", import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), "lumengrad-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(scratch, "case-"));
export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
export const readTensors = (path) => decodeSafetensors(readFileSync(path), path).weights;
export const readLog = (run) =>
  readFileSync(join(run, "log.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Runs the command line with no network and none of the user's downloaded models. */
export function lumengrad(...args) {
  const env = { ...process.env, TMPDIR: scratch, HF_HUB_OFFLINE: "1", HF_HUB_CACHE: join(scratch, "hub") };
  return spawnSync(process.execPath, [MAIN, ...args.flat().map(String)], { encoding: "utf8", env });
}

export function succeed(...args) {
  const result = lumengrad(...args);
  assert.is(result.status, 0, result.stderr);
  return result;
}

/** Expects exit 2, a message that matches, and no stack trace. */
export function refuse(args, message) {
  const result = lumengrad(args);
  assert.is(result.status, 2, result.stderr);
  assert.match(result.stderr, message);
  assert.not.match(result.stderr, /\n\s+at .*:\d+/);
  return result;
}
