// What commit 74e4d13 wrote and printed. It is never made again: a release that changes a format adds a folder.
import { cpSync } from "node:fs";
import { join } from "node:path";
import * as assert from "uvu/assert";
import { FIXTURES, newFolder, readJson } from "./command.js";

// Its results name the data by these relative paths.
process.chdir(join(FIXTURES, "74e4d13"));
export const [data, images] = ["../version-0.1/data/synthetic.csv", "../version-0.1/data/image"];
export const recipe = "../version-0.1/recipe.json";
export const expected = readJson("expected.json");

/** Their methods and words may improve. */
const MAY_DIFFER = ["intervals", "interval", "separated", "warnings"];

export function copyOf(folder) {
  const copy = newFolder();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

/** Every key of the released result is there with its value. */
export function assertKeeps(actual, released, path = "") {
  if (typeof released === "number")
    return assert.ok(Math.abs(actual - released) < 1e-4, `${path} was ${released}, and is ${actual}`);
  if (!(released instanceof Object)) return assert.is(actual, released, path);
  const [keys, now] = [released, JSON.parse(JSON.stringify(actual))].map(Object.keys);
  assert.equal(Array.isArray(released) ? now : keys.filter((key) => now.includes(key)), keys, path);
  for (const key of keys)
    if (!MAY_DIFFER.includes(key)) assertKeeps(actual[key], released[key], `${path}.${key}`);
}
