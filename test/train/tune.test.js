import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import * as assert from "uvu/assert";
import { cacheFolder } from "#dist/node/storage/files.js";
import { openDevice } from "#dist/node/index.js";
import { cachedTuning, cacheTuning } from "#dist/node/storage/tuning-cache.js";
import { candidatesFor, tryCandidates } from "#dist/autograd/tuner/tune.js";
import { newFolder } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";

const options = { core: "portable", precision: "f32", baseline: true };
const test = deviceSuite("tune", options);
const withTile = ({ tuning }, portable) => ({ ...tuning, tiles: { ...tuning.tiles, portable } });

test("only candidates that fit and give right results are timed", async ({ device }) => {
  const candidates = [
    candidatesFor(device)[1],
    withTile(device, { threads: [32, 32], blocks: [1, 1], depth: 16 }),
    // A stage must be whole quads deep.
    withTile(device, { threads: [8, 8], blocks: [1, 1], depth: 6 }),
  ];
  const trials = [];
  const workload = { direction: "forward", rows: 37, inputs: 50, outputs: 21 };
  for await (const { verdict, ms } of tryCandidates(device, candidates, [workload]))
    trials.push([verdict, typeof ms]);
  assert.equal(trials, [
    ["right", "number"],
    ["does not fit", "undefined"],
    ["wrong results", "undefined"],
  ]);
});

test("the next device takes the cached winner, and a damaged cache is passed over", async ({ device }) => {
  const usual = process.env.XDG_CACHE_HOME;
  const reopen = async () => {
    const next = await openDevice(options);
    next.destroy();
    return next.tuning;
  };
  // A cache of its own, with the driver that the usual one may hold.
  const cache = newFolder();
  mkdirSync(`${cache}/lumengrad`);
  symlinkSync(`${cacheFolder()}/lavapipe`, `${cache}/lumengrad/lavapipe`, "junction");
  process.env.XDG_CACHE_HOME = cache;
  try {
    const [, winner] = candidatesFor(device);
    const path = await cacheTuning(device, winner);
    assert.equal(await reopen(), winner);
    writeFileSync(path, "{");
    assert.is(await cachedTuning(device), undefined);
  } finally {
    if (usual) process.env.XDG_CACHE_HOME = usual;
    else delete process.env.XDG_CACHE_HOME;
  }
});

test.run();
