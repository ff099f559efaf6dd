// The kit for a borrowed GPU, unpacked elsewhere and run with no Node on the path.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { manifest, TINY } from "../cli/tiny.js";
import { newFolder } from "../support/command.js";

const [kit, bin] = [newFolder(), join(newFolder(), "bin")];

function run(...args) {
  const env = { ...process.env, PATH: bin };
  const { status, stdout, stderr } = spawnSync("./run", args, { cwd: kit, env, encoding: "utf8" });
  assert.is(status, 0, stderr);
  return stdout;
}

test.before(() => {
  const archive = join(newFolder(), "kit.tar.xz");
  execFileSync(process.execPath, [
    fileURLToPath(new URL("../../bench/kit/pack.js", import.meta.url)),
    archive,
    "--fast",
  ]);
  execFileSync("tar", ["-xf", archive, "-C", kit]);
  mkdirSync(bin);
  for (const tool of ["dirname", "grep", "ls", "cat"]) symlinkSync(`/usr/bin/${tool}`, join(bin, tool));
});

test("it checks the cores", () => {
  assert.match(run("report", "--check", "--miniature"), /wide, f32 .* ok/);
});

test("it runs a benchmark", () => {
  assert.match(run("bench", "step", "--miniature", "--runs", "1"), /step ViT.* lumengrad +\d/);
});

test("it trains", () => {
  assert.match(run("train", manifest, ...TINY, "--out", join(newFolder(), "run"), "--json"), "model");
});

test.run();
