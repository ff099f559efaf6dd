// The slower half of workflows/released.test.js.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { predict } from "#dist/node/index.js";
import { succeed } from "../support/command.js";
import { assertKeeps, copyOf, expected, images } from "../support/released.js";

test("a released hybrid predicts as it did", async () => {
  const model = copyOf("hybrid");
  const weights = join(model, "model.safetensors");
  writeFileSync(weights, brotliDecompressSync(readFileSync(`${weights}.br`)));
  assertKeeps(await predict({ model, images }), expected.hybrid);
});

test("every command has the flags that it had", () => {
  for (const [command, flags] of Object.entries(expected.flags)) {
    const now = succeed(command, "--help").stdout.match(/(?<=^ {2})--[\w-]+/gm);
    for (const flag of flags) assert.ok(now.includes(flag), `${command} ${flag}`);
  }
});

test.run();
