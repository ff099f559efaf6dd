import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import * as assert from "uvu/assert";
import { coresAndPrecisions } from "#dist/autograd/tuner/candidates.js";
import { searchTuning } from "#dist/autograd/tuner/search.js";
import { openDevice } from "#dist/node/index.js";
import { cacheFolder } from "#dist/node/storage/files.js";
import { cachedTuning, cacheTuning } from "#dist/node/storage/tuning-cache.js";
import { newFolder } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";

const choice = { core: "portable", precision: "f32" };
const options = { ...choice, baseline: true };
const size = { images: 1, width: 8, side: 3 };
const test = deviceSuite("tuner", options);
const withTile = ({ tiles }, portable) => ({ tiles: { ...tiles, portable } });

test("only candidates that fit and give right results are timed, and the device keeps its own", async ({
  device,
}) => {
  const [usual, trials] = [device.tuning, []];
  const best = await searchTuning(device, {
    choice,
    size,
    changesTo: (start) => ({
      products: [withTile(start, { threads: [32, 32], blocks: [1, 1], depth: 16 })],
      // Threads fetch a visit's tokens sixteen at a time.
      attention: [{ attention: { own: 32, other: 8 } }],
      convolutions: [],
    }),
    onTrial: ({ workload, verdict, ms }) => trials.push([workload, verdict, typeof ms]),
  });
  assert.equal(trials, [
    ["products", "right", "number"],
    ["attention", "right", "number"],
    ["convolutions", "right", "number"],
    ["products", "does not fit", "undefined"],
    ["attention", "wrong results", "undefined"],
  ]);
  assert.equal(best, usual);
  assert.is(device.tuning, usual);
});

test("a search with no time tries nothing, keeps the shipped tuning, and frees what it made", async ({
  device,
}) => {
  device.memory.freeScratch();
  const before = device.memory.liveBytes;
  assert.is(await searchTuning(device, { size, seconds: 0, onTrial: assert.unreachable }), device.tuning);
  device.memory.freeScratch();
  assert.is(device.memory.liveBytes, before);
});

test("on a GPU, the search covers every core and precision that is left open", () => {
  const card = { vendor: "nvidia", f16: true, fragments: [{ operand: "f16", M: 16, N: 16, K: 16 }] };
  const tried = (choice) =>
    coresAndPrecisions(card, choice).map(({ core, precision }) => `${core} ${precision}`);
  assert.equal(tried({}), ["matrix mixed", "portable mixed", "portable f32"]);
  assert.equal(tried({ precision: "f32" }), ["portable f32"]);
  assert.equal(tried({ core: "matrix" }), ["matrix mixed"]);
});

test("the next device takes the cached winner, unless the cache is damaged or out of date", async ({
  device,
}) => {
  const usual = process.env.XDG_CACHE_HOME;
  const reopen = async (choice) => {
    const next = await openDevice({ baseline: true, ...choice });
    next.destroy();
    return next.tuning;
  };
  // A cache of its own, with the driver that the usual one may hold.
  const cache = newFolder();
  mkdirSync(`${cache}/lumengrad`);
  symlinkSync(`${cacheFolder()}/lavapipe`, `${cache}/lumengrad/lavapipe`, "junction");
  process.env.XDG_CACHE_HOME = cache;
  try {
    const winner = { ...device.tuning, busyGroups: 3 };
    const path = await cacheTuning(device, {}, winner);
    assert.equal([await reopen({}), await reopen(choice)], [winner, winner]);
    assert.is((await reopen({ core: "wide" })).core, "wide");

    const saved = JSON.parse(readFileSync(path, "utf8"));
    const outdated = [{ version: 1 }, { driver: "older" }, { kernels: "older" }];
    for (const text of ["{", ...outdated.map((change) => JSON.stringify({ ...saved, ...change }))]) {
      writeFileSync(path, text);
      assert.is(await cachedTuning(device, choice), undefined);
    }
  } finally {
    if (usual) process.env.XDG_CACHE_HOME = usual;
    else delete process.env.XDG_CACHE_HOME;
  }
});

test.run();
