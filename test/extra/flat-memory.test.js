// `node test/extra/flat-memory.test.js 2000` measures over that many steps.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { openDevice } from "#dist/node/index.js";
import { RunFolder } from "#dist/workflows/folders/run-folder.js";
import { runTraining } from "#dist/train/run.js";
import { manifest, recipeOf } from "../cli/tiny.js";
import { newFolder } from "../support/command.js";
import { job, planFor } from "../support/jobs.js";

const STEPS = Number(process.argv[2] ?? 500);
/** Five steps an epoch, each epoch with its validation and its checkpoint. The first ones compile and warm up. */
const [STEPS_PER_EPOCH, WARM_UP_EPOCHS] = [5, 50];

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

test(`host and GPU memory are flat over ${STEPS} steps`, async () => {
  const epochs = WARM_UP_EPOCHS + STEPS / STEPS_PER_EPOCH;
  const plan = await planFor(manifest, { recipe: recipeOf({ validation: 0.2, batch: 4, epochs })[1] });
  const device = await openDevice();
  const readings = [];
  const onEpoch = ({ epoch }) => {
    if (epoch < WARM_UP_EPOCHS || epoch % 25 !== 0) return;
    collectGarbage();
    const { rss, heapUsed } = process.memoryUsage();
    readings.push({
      step: (epoch - WARM_UP_EPOCHS) * STEPS_PER_EPOCH,
      gpu: device.memory.liveBytes,
      heapUsed,
      rss,
    });
  };
  const before = device.memory.liveBytes;
  await runTraining(device, plan, await RunFolder.open(job.platform, newFolder()), { onEpoch });
  device.memory.freeScratch();
  const left = device.memory.liveBytes - before;
  device.destroy();
  console.table(readings);

  const growthOf = (kind) => readings.at(-1)[kind] - readings[0][kind];
  assert.equal([growthOf("gpu"), left], [0, 0]);
  assert.ok(growthOf("heapUsed") < 2e6, `the heap grew by ${growthOf("heapUsed")} bytes`);
  assert.ok(growthOf("rss") < 20e6, `the process grew by ${growthOf("rss")} bytes`);
});

test.run();
