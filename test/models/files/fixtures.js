import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as assert from "uvu/assert";
import { InputError } from "#dist/errors.js";
import { decodeSafetensors } from "#dist/models/io/safetensors.js";

export const fixturePath = (name) => fileURLToPath(new URL(`../../fixtures/models/${name}`, import.meta.url));
export const readJson = (name) => JSON.parse(readFileSync(fixturePath(name), "utf8"));
export const readTensors = (name) => decodeSafetensors(readFileSync(fixturePath(name)), name).weights;

export function filesOf(name) {
  const folder = fixturePath(name);
  return new Map(readdirSync(folder).map((file) => [file, readFileSync(join(folder, file))]));
}

export function largestDifference(actual, expected) {
  assert.is(actual.length, expected.length);
  return Math.max(...Array.from(actual, (value, index) => Math.abs(value - expected[index])));
}

export function assertClose(actual, expected, tolerance, what = "values") {
  const difference = largestDifference(actual, expected);
  assert.ok(difference <= tolerance, `${what} differ by ${difference}`);
}

/** Requires an InputError whose message holds each of the fragments. */
export async function assertRefused(action, ...fragments) {
  try {
    await action();
  } catch (error) {
    assert.instance(error, InputError, error.stack);
    for (const fragment of fragments)
      assert.match(error.message, fragment, `"${fragment}" in: ${error.message}`);
    return;
  }
  assert.unreachable(`expected an error about ${fragments.join(", ")}`);
}
