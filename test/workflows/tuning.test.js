// When a run tunes. The software adapter is disguised as a GPU, and the search itself has tests of its own.
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { nodePlatform } from "#dist/node/platform.js";
import { train } from "#dist/workflows/train.js";
import { manifest, TINY } from "../cli/tiny.js";
import { newFolder, readJson } from "../support/command.js";
import { errorOf } from "../support/expect.js";

const LONG = { epochs: 1e6 };

/** Starts a run, and stops it once it says that it tunes, or else at its first step. Gives which it was. */
async function firstDeed(options, { software = false, cached } = {}) {
  const platform = {
    ...nodePlatform,
    async openDevice(choice) {
      const device = await nodePlatform.openDevice(choice);
      device.adapter.software = software;
      return device;
    },
    tunings: { load: async ({ tuning }) => cached && { ...tuning, ...cached }, save: assert.unreachable },
  };
  const stop = new AbortController();
  function onEvent({ kind, text }) {
    if (/^Tuning .* at most 60 s.*‹tune: false›/.test(text)) stop.abort("tunes");
    if (kind === "step") stop.abort("trains");
  }
  const run = { data: manifest, recipe: TINY[1], out: newFolder(), ...options };
  return errorOf(train(platform, { ...run, onEvent, signal: stop.signal }));
}

test("a long run on a GPU tunes first, and says so", async () => {
  assert.is(await firstDeed(LONG), "tunes");
});

test("a short run, one on a software adapter, and one told not to, do not", async () => {
  assert.is(await firstDeed({}), "trains");
  assert.is(await firstDeed(LONG, { software: true }), "trains");
  assert.is(await firstDeed({ ...LONG, tune: false }), "trains");
});

test("a cached tuning is recorded, and the run keeps it when the cache has changed or gone", async () => {
  const out = newFolder();
  for (const cached of [{ busyGroups: 7 }, { busyGroups: 9 }, undefined]) {
    assert.is(await firstDeed({ ...LONG, out }, { cached }), "trains");
    assert.match(JSON.stringify(readJson(join(out, "recipe.json"))), '"busyGroups":7');
  }
});

test.run();
