// A study through real Slurm.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { dataFolder, manifest, recipeOf } from "../cli/tiny.js";
import { newFolder, refuse, succeed } from "../support/command.js";
import { adapter } from "../support/devices.js";
import { slurm, startCluster, until, untilQueueIsEmpty } from "../support/slurm.js";

const AWKWARD = `it's "a" $(touch made) %a ;b`;
// Enough epochs that a task is still training when Slurm's signal reaches it.
const RECIPE = recipeOf({ epochs: 60, validation: 0.2 });
const studyIn = (out) => [
  "study",
  join(AWKWARD, basename(manifest)),
  ...RECIPE,
  "--folds",
  2,
  "--compare",
  "none,full",
  "--out",
  out,
];
const submit = (...args) => JSON.parse(succeed(...args, "--slurm", "--adapter", "software", "--json").stdout);
const text = (...path) => readFileSync(join(...path), "utf8");

let cluster;
test.before(async () => {
  const home = join(newFolder(), `home of ${AWKWARD}`);
  cpSync(dataFolder, join(home, AWKWARD), { recursive: true });
  process.chdir(home);
  cluster = await startCluster();
});
test.after(() => cluster?.stop());

test("the cluster listens on loopback alone", () => {
  const listening = ["tcp", "tcp6"]
    .flatMap((table) => text("/proc/net", table).trim().split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , , state]) => state === "0A")
    .map(([, local]) => local.split(":"))
    .filter(([, port]) => cluster.ports.includes(parseInt(port, 16)));
  assert.equal(
    listening.map(([address]) => /^[0-9A-F]{6}7F$/.test(address)),
    [true, true],
  );
});

test("with one task pre-empted, one out of time and one killed, the predictions are those of a local study", async () => {
  const out = `study ${AWKWARD}`;
  const whenTraining = (...run) =>
    until("a task trains", () => existsSync(join(out, ...run, "log.jsonl")), 5);

  const { tasks, jobs } = submit(
    studyIn(out),
    "--sbatch=--hold",
    "--sbatch",
    "--partition=chosen",
    "--sbatch=--array=%1",
  );
  assert.equal(tasks, [1, 2, 3, 4]);
  assert.equal(slurm("squeue", "--noheader", "--sort=i", "--format=%F %K %P %E").split("\n"), [
    `${jobs.array} 1-4%1 chosen (null)`,
    `${jobs.report} N/A chosen afterok:${jobs.array}_*(unfulfilled)`,
  ]);
  refuse([...studyIn(out), "--slurm"], new RegExp(`scancel ${jobs.array} ${jobs.report}`));

  slurm("scontrol", "release", `${jobs.array},${jobs.report}`);
  await whenTraining("none", "fold-1");
  slurm("scontrol", "requeue", `${jobs.array}_1`);
  await whenTraining("none", "fold-2");
  // As Slurm does near the time limit. `scancel --batch` would too, but it takes half a minute to return.
  const pids = slurm("scontrol", "listpids").match(/^\d+/gm);
  process.kill(Number(pids.find((pid) => text("/proc", pid, "comm") === "slurm_script\n")), "SIGUSR2");
  await whenTraining("full", "fold-1");
  slurm("scancel", "--signal=KILL", `${jobs.array}_3`);
  await untilQueueIsEmpty();
  assert.match(text(out, "slurm", "task-1.log"), /Stopped by SIGTERM[^]*Resuming[^]*Task 1 is finished/);
  assert.match(text(out, "slurm", "task-2.log"), /Stopped by SIGUSR2[^]*Resuming[^]*Task 2 is finished/);
  assert.not.ok(existsSync(join(out, "predictions.csv")));

  assert.equal(submit(studyIn(out)).tasks, [3]);
  await untilQueueIsEmpty();
  assert.match(text(out, "slurm", "task-3.log"), /Resuming[^]*Task 3 is finished/);

  succeed(studyIn("local"));
  for (const file of ["predictions.csv", "metrics.json"]) assert.is(text(out, file), text("local", file));
  assert.ok(existsSync(join(out, "report.html")));
  assert.not.ok(existsSync("made"));
});

test("a backslash in the folder's name, which Slurm reads its own way, is safe too", async () => {
  const out = "back\\slash %a";
  cpSync("local", out, { recursive: true });
  assert.equal(submit(studyIn(out)).tasks, []);
  await untilQueueIsEmpty();
  assert.match(text(out, "slurm", "report.log"), /paired difference/);
});

test("a job asks for a GPU, cores and memory, unless the user says how many", () => {
  const held = (...options) => {
    const { jobs } = JSON.parse(
      succeed(studyIn("asking"), "--slurm", "--json", "--sbatch=--hold", options).stdout,
    );
    const asked = slurm("squeue", "--noheader", `--jobs=${jobs.array}`, "--format=%b %c %m");
    slurm("scancel", jobs.array, jobs.report);
    return asked;
  };
  assert.match(held(), /^gres:gpu:1 4 16G$/);
  assert.match(held("--sbatch=--gpus=1", "--sbatch=-c1", "--sbatch=--mem-per-cpu=2G"), /^N\/A 1 2G$/);
  refuse(
    [...studyIn("asking"), "--slurm", "--sbatch=--mem=99G"],
    /asked for --gres=gpu:1 --cpus-per-task=4\. /,
  );
});

(adapter.software ? test : test.skip)("a task that was given a GPU does not train on software", async () => {
  succeed(studyIn("asking"), "--slurm");
  await untilQueueIsEmpty();
  assert.match(
    text("asking", "slurm", "task-1.log"),
    /was given a GPU \(CUDA_VISIBLE_DEVICES=0\).*--adapter software/,
  );
});

test("what Slurm refuses is passed on, and nothing is queued", () => {
  refuse(
    [...studyIn("refused"), "--slurm", "--sbatch=--partition=absent"],
    /Slurm refused: .*invalid partition/,
  );
  assert.is(slurm("squeue", "--noheader"), "");
});

test.run();
