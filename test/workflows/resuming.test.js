import { test } from "uvu";
import * as assert from "uvu/assert";
import { sourceToResume } from "#dist/workflows/steps/data.js";
import { chooseTuning } from "#dist/gpu/tuning.js";
import { pinKernels } from "#dist/workflows/steps/resuming.js";
import { errorOf } from "../support/expect.js";

const LAPTOP = { name: "a laptop", vendor: "other", software: false, f16: false, fragments: [] };
const own = chooseTuning(LAPTOP, {});
const kernels = { ...own, core: "matrix", precision: "mixed" };

const runAfter = (epochs, record = { adapter: "a card", kernels }) => ({
  record: { ...record, recipe: { epochs: 2, patience: 0 } },
  readLog: async () => Array(epochs).fill({}),
});

test("an adapter that lacks a run's kernels may score it once it is finished, and may not resume it", async () => {
  const device = { adapter: LAPTOP, tuning: own };
  assert.is(await pinKernels(device, runAfter(2), {}), kernels);
  assert.is(device.tuning, own);
  assert.match((await errorOf(pinKernels(device, runAfter(1), {}))).message, "needs those kernels");
});

test("a run keeps its kernels on its own adapter, unless others are asked for", async () => {
  const record = { adapter: LAPTOP.name, kernels: { ...own, busyGroups: 3 } };
  const device = { adapter: LAPTOP, tuning: own };
  assert.is(await pinKernels(device, runAfter(1, record), { core: "wide" }), own);
  assert.is(await pinKernels(device, runAfter(1, record), {}), record.kernels);
  assert.is(device.tuning, record.kernels);
});

test("work begun when only still images were read goes on reading only those", () => {
  const source = { paths: ["images"], rules: 1 };
  const stills = { ...source, stillsOnly: true };
  assert.equal(sourceToResume(source, { source }), stills);
  assert.equal(sourceToResume(source, { source: stills, home: "/" }), stills);
  assert.equal([sourceToResume(source, { source, home: "/" }), sourceToResume(source)], [source, source]);
});

test.run();
