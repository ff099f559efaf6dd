import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { asUnixShellsDo } from "#dist/cli/windows-arguments.js";
import { newFolder } from "../support/command.js";

const folder = join(newFolder(), "scans [new] (2)");
const files = ["a (1).PNG", "b.png", "notes.txt"].map((name) => join(folder, name));
mkdirSync(folder);
for (const file of files) writeFileSync(file, "");

test("wildcards are expanded, in any case and with either slash", () => {
  assert.equal(asUnixShellsDo(["predict", `${folder}\\*.png`, "--json"]), [
    "predict",
    files[0],
    files[1],
    "--json",
  ]);
  assert.equal(asUnixShellsDo([`${folder}/? (1).png`]), [files[0]]);
  assert.equal(asUnixShellsDo([join(folder, "..", "*", "*.txt")]), [files[2]]);
});

test("what matches nothing stays as typed", () => {
  const typed = [`${folder}\\*.jpg`, "label=Malignant?", 'label="x"', "--sbatch=*"];
  assert.equal(asUnixShellsDo(typed), typed);
});

test("a quoted folder that ended in a backslash loses the stray quote", () => {
  assert.equal(asUnixShellsDo([`${folder}"`]), [folder]);
});

test.run();
