import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { nodePlatform } from "#dist/node/platform.js";
import { findRun } from "#dist/workflows/folders/report-records.js";
import { Job } from "#dist/workflows/steps/job.js";
import { bytesOf } from "../models/files/checkpoints.js";
import { FIXTURES, newFolder } from "../support/command.js";

test("a file of a run's model leads to the run, so that what it was trained on is known", async () => {
  const run = join(FIXTURES, "version-0.1", "run");
  for (const file of ["model.safetensors", "config.json"])
    assert.is((await findRun(nodePlatform, join(run, "model", file))).path, run);
});

test("a job says how it read a file of weights", async () => {
  const [file, events] = [join(newFolder(), "dino.pth"), []];
  writeFileSync(file, bytesOf("dino.pth"));
  await new Job(nodePlatform, { onEvent: (event) => events.push(event) }).readModel(`${file}#heads=2`);
  assert.equal(
    events.map(({ kind }) => kind),
    ["note", "note"],
  );
  assert.match(events[0].text, "Taken: 30 tensors under teacher.backbone");
});

test.run();
