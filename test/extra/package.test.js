// The package as its users get it, outside the checkout. The git URL installs the last commit.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { dataFolder, manifest, rows, TINY } from "../cli/tiny.js";
import { newFolder } from "../support/command.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
/** A program that does not exit by itself fails at this. */
const PATIENCE_MS = 900_000;

function run(cwd, program, ...args) {
  const { status, stdout, stderr } = spawnSync(program, args.flat(), {
    cwd,
    encoding: "utf8",
    timeout: PATIENCE_MS,
  });
  assert.is(status, 0, `${program} ${args.flat().join(" ")}\n${stdout}${stderr}`);
  return stdout;
}

function projectWith(...packages) {
  const project = newFolder();
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", packages);
  return project;
}

function nodeOfVersion(major) {
  if (process.version.startsWith(`v${major}.`)) return process.execPath;
  const name = `node-${process.platform}-${process.arch}`;
  return join(projectWith(`${name}@${major}`), "node_modules", name, "bin", "node");
}

function tarball() {
  const folder = newFolder();
  return join(folder, run(ROOT, "npm", "pack", "--silent", "--pack-destination", folder).trim());
}

const gitUrl = () => `git+${pathToFileURL(ROOT)}#${run(ROOT, "git", "rev-parse", "HEAD").trim()}`;

for (const [source, specifier, major] of [
  ["a tarball", tarball, 20],
  ["a git URL", gitUrl, 24],
]) {
  test(`installed from ${source}, on Node ${major}, it trains, predicts, type-checks and runs the examples`, () => {
    const [project, node] = [projectWith(specifier()), nodeOfVersion(major)];
    const lumengrad = (...args) => run(project, node, "node_modules/.bin/lumengrad", ...args);
    assert.match(run(project, node, "--version"), `v${major}.`);
    assert.is(JSON.parse(lumengrad("doctor", "--setup", "--json")).selfTest.passed, true);
    lumengrad("train", manifest, TINY, "--out", "run");
    const [{ label }] = JSON.parse(lumengrad("predict", "run", join(dataFolder, rows[0][0]), "--json"));
    assert.ok(rows.some((row) => row[2] === label));
    // These need the bundled page and the libraries that draw figures.
    lumengrad("export", "run", "--html", "model.html");
    lumengrad("report", "run");
    for (const page of ["model.html", "run/report.html"]) assert.ok(existsSync(join(project, page)), page);

    cpSync(new URL("consumer.ts", import.meta.url), join(project, "consumer.ts"));
    run(
      project,
      node,
      join(ROOT, "node_modules/typescript/bin/tsc"),
      "--strict",
      "--module",
      "nodenext",
      "consumer.ts",
    );
    assert.is(run(project, node, "consumer.js"), "1.0000\n7\n");

    cpSync(join(project, "node_modules/lumengrad/examples"), project, { recursive: true });
    assert.match(run(project, node, "own-model.js"), /^12[4-8] of 128 unseen points are right/m);
    assert.match(
      run(project, node, "paired-vit.js", manifest),
      /epoch 4.*Accuracy on the held-out groups: \d/s,
    );
    assert.match(run(project, node, "own-op.js"), /values agree.*gradients agree/s);
  });
}

test.run();
