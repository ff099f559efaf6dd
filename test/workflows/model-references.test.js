import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { nodePlatform } from "#dist/node/platform.js";
import { findRun } from "#dist/workflows/folders/report-records.js";
import { FIXTURES } from "../support/command.js";

test("a file of a run's model leads to the run, so that what it was trained on is known", async () => {
  const run = join(FIXTURES, "version-0.1", "run");
  for (const file of ["model.safetensors", "config.json"])
    assert.is((await findRun(nodePlatform, join(run, "model", file))).path, run);
});

test.run();
