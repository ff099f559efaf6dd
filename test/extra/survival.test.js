// What can happen to a run in a night.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { withLock } from "#dist/node/storage/lock.js";
import { MAIN, newFolder, readJson, succeed } from "../support/command.js";
import { resultsOf, underWay } from "../support/runs.js";
import { manifest, manifestOf, rows, TINY } from "../cli/tiny.js";

const FLAGS = [manifest, ...TINY, "--epochs", "60", "--validation", "0.2"];
const FILES = ["checkpoint.safetensors", "log.jsonl", "model", "recipe.json", "samples.csv"];
const onLinux = process.platform === "linux" ? test : test.skip;

onLinux("each signal, a full disk and SIGKILL in turn leave the bits of a run left alone", async () => {
  const run = newFolder();
  for (const [signal, exitCode] of Object.entries({
    SIGINT: 130,
    SIGTERM: 143,
    SIGHUP: 129,
    SIGXCPU: 152,
    SIGUSR2: 140,
  })) {
    const { child, ended } = await underWay(run, FLAGS);
    child.kill(signal);
    const { status, stderr } = await ended;
    assert.is(status, exitCode, stderr);
    assert.match(stderr, `Stopped by ${signal}. The same command resumes`);
    assert.equal(readdirSync(run).sort(), FILES);
  }

  // Under `| tee`, Ctrl-C ends the reader first.
  const piped = await underWay(run, FLAGS);
  piped.child.stderr.destroy();
  piped.child.kill("SIGINT");
  assert.is((await piped.ended).status, 130);
  assert.equal(readdirSync(run).sort(), FILES);

  // A limit on file sizes stands in for the disk. lavapipe keeps its memory in a file, so this process has no GPU.
  const saveAgain = `
    import { RunFolder } from "${import.meta.resolve("#dist/workflows/folders/run-folder.js")}";
    import { nodePlatform } from "${import.meta.resolve("#dist/node/platform.js")}";
    const folder = await RunFolder.open(nodePlatform, process.argv[1]);
    await folder.saveCheckpoint(await folder.loadCheckpoint());`;
  const limited = ["--fsize=30000", process.execPath, "--input-type=module", "--eval", saveAgain, run];
  assert.match(
    spawnSync("prlimit", limited, { encoding: "utf8" }).stderr,
    /checkpoint.safetensors cannot be written: it is larger than a file may be there/,
  );
  assert.equal(readdirSync(run).sort(), FILES);

  const { child, ended } = await underWay(run, FLAGS);
  child.kill("SIGKILL");
  await ended;
  assert.ok(existsSync(join(run, ".lock")));
  for (const folder of [run, join(run, "model")])
    writeFileSync(join(folder, ".lumengrad-draft-0"), "cut short");
  assert.match(succeed("train", "--out", run, FLAGS).stderr, /Resuming after .*epoch \d/);
  assert.equal([readdirSync(run).sort(), readdirSync(join(run, "model")).length], [FILES, 2]);

  const alone = newFolder();
  const full = openSync("/dev/full", "w");
  const unheard = spawn(process.execPath, [MAIN, "train", "--out", alone, ...FLAGS], {
    stdio: ["ignore", full, full],
  });
  assert.equal(await once(unheard, "exit"), [1, null], "its results could not be printed");
  assert.equal(resultsOf(run), resultsOf(alone));
});

onLinux("results that cannot be printed are an error, with no stack trace", () => {
  const stdio = ["ignore", openSync("/dev/full", "w"), "pipe"];
  const { status, stderr } = spawnSync(process.execPath, [MAIN, "--help"], { stdio, encoding: "utf8" });
  assert.is(status, 1);
  assert.match(stderr, /^error: The results could not be printed \(ENOSPC\).*\n$/);
});

test("a second process is refused, even while the first one's main thread is blocked", async () => {
  const run = newFolder();
  await withLock(run, async (lost) => {
    // spawnSync blocks this thread for longer than a lock takes to go stale, as compiling a shader can.
    const second = spawnSync(process.execPath, [MAIN, "train", "--out", run, ...FLAGS], { encoding: "utf8" });
    assert.is(second.status, 2, second.stderr);
    assert.match(second.stderr, "is in use by another lumengrad process");
    assert.equal([lost.aborted, readdirSync(run)], [false, [".lock"]]);
  });
  assert.equal(readdirSync(run), []);
});

test("the record follows the data when it moves", () => {
  const [run, moved] = [newFolder(), manifestOf(rows, "Photo,paired,label,group")];
  const source = () => readJson(join(run, "recipe.json")).run.source;
  succeed("train", manifest, TINY, "--out", run);
  assert.equal(source(), { paths: [manifest] });
  succeed("train", moved, TINY, "--column", "image=Photo", "--out", run);
  assert.equal(source(), { paths: [moved], columns: { image: "Photo" } });
});

test.run();
