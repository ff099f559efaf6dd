import { test } from "uvu";
import * as assert from "uvu/assert";
import { sourceToResume } from "#dist/workflows/steps/data.js";
import { nodePlatform } from "#dist/node/platform.js";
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

test("work that has begun reads the same DATA as it did, except where the command says otherwise", () => {
  const source = { paths: ["sheet.csv"], root: "images", frameRate: 2, verbatim: "stills" };
  const resumed = (given) => sourceToResume(nodePlatform, given, { source });
  assert.equal(resumed({ paths: ["sheet.csv"], root: "moved", frameRate: undefined }), {
    ...source,
    root: "moved",
  });
  assert.equal(resumed({ paths: ["clean.csv"] }), { paths: ["clean.csv"], verbatim: "stills" });
});

test.run();
