// `node test/extra/kills.test.js 20` kills the run that many times.
import { readdirSync, watch } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { withLock } from "#dist/node/storage/lock.js";
import { Random } from "#dist/random.js";
import { manifest, TINY } from "../cli/tiny.js";
import { newFolder, succeed } from "../support/command.js";
import { resultsOf, underWay } from "../support/runs.js";

const KILLS = Number(process.argv[2] ?? 3);
const FLAGS = [manifest, ...TINY, "--validation", "0.2", "--batch", "4", "--precision", "mixed"];

/** Node flags for a run that saves after every step, so that most kills leave a checkpoint within an epoch. */
const SAVING_OFTEN = [
  "--import",
  `data:text/javascript,import { RunFolder } from "${import.meta.resolve("#dist/workflows/folders/run-folder.js")}";
  RunFolder.prototype.secondsBetweenCheckpoints = 0;`,
];

const isDraft = (name) => name.startsWith(".lumengrad-draft-");

function nextWrite(folder, signal) {
  return new Promise((resolve) => watch(folder, { signal }, (_, name) => isDraft(name) && resolve()));
}

test(`killed ${KILLS} times, at random and while saving, a run ends with the bits of one left alone`, async () => {
  const [run, alone, random] = [newFolder(), newFolder(), new Random("kills")];
  const flags = [...FLAGS, "--epochs", String(15 * KILLS)];
  let [duringWrites, withinEpochs] = [0, 0];
  for (let kill = 0; kill < KILLS; kill++) {
    const { child, ended } = await underWay(run, flags, SAVING_OFTEN);
    const watching = new AbortController();
    await setTimeout(random.uniform(0, 150));
    if (kill % 2 === 0) await Promise.race([nextWrite(run, watching.signal), ended]);
    child.kill("SIGKILL");
    watching.abort();
    const { status, stderr } = await ended;
    assert.is(status, null, stderr);
    if (readdirSync(run).some(isDraft)) duringWrites++;
    if (/Resuming after step/.test(stderr)) withinEpochs++;
  }
  console.log(`${duringWrites} kills cut a write short, and ${withinEpochs} runs resumed within an epoch.`);

  for (const folder of [run, alone]) succeed("train", "--out", folder, flags);
  assert.equal(resultsOf(run), resultsOf(alone));
  assert.equal(readdirSync(run), readdirSync(alone));
});

test("a run that was suspended and taken over stops when it wakes", async () => {
  const run = newFolder();
  const { child, ended } = await underWay(run, [...FLAGS, "--epochs", "10000"]);
  child.kill("SIGSTOP");
  const { status, stderr } = await withLock(run, () => child.kill("SIGCONT") && ended).finally(() =>
    child.kill("SIGKILL"),
  );
  assert.is(status, 1, stderr);
  assert.match(stderr, "Another process took over");
});

test.run();
