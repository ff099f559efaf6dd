// Runs the tutorial's commands and the README's program, as those pages give them.
// To be quick and need no download, `auto` starts from a one-block ViT in place of DINOv2, for 2 epochs.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { blocksOf, commandsOf, ROOT, textOf } from "../docs/pages.js";
import { FIXTURES, newFolder, succeed } from "../support/command.js";

const PAGE = "docs/tutorial.md";
const SMALL = ["--init", join(FIXTURES, "74e4d13/vit"), "--image-size", 8, "--epochs", 2];
const folder = newFolder();
/** What the page writes in the clone goes to a temporary folder. */
const moved = (word) => (word.startsWith("runs/tutorial") ? join(folder, word) : word);
const read = (path) => readFileSync(moved(path), "utf8");

function node(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: ROOT,
    encoding: "utf8",
    timeout: 300_000,
  });
  assert.is(status, 0, stderr);
  return stdout;
}

test("the tutorial's commands give what it says", () => {
  const [setup, ...commands] = commandsOf(PAGE);
  // This has been run already, and would build again under the other tests.
  assert.equal(setup, ["node", "scripts/setup.js"]);
  const printed = {};
  for (const [program, first, ...words] of commands.map((command) => command.map(moved))) {
    if (program === "node") {
      node(first, ...words);
    } else {
      assert.equal([program, first], ["npx", "lumengrad"]);
      const { stdout, stderr } = succeed(words, ["check", "train", "study"].includes(words[0]) ? SMALL : []);
      printed[words[0]] = stdout + stderr;
    }
  }

  for (const [, path] of textOf(PAGE).matchAll(/`(runs\/tutorial\/\S+)`/g))
    assert.ok(existsSync(moved(path)), path);
  const [, checked] = blocksOf(PAGE, "text");
  for (const line of checked.trim().split("\n")) assert.match(printed.check, line);
  assert.match(printed.check, /as class\/patient[^]*Contact sheet/);
  assert.match(printed.check, "--freeze backbone");
  assert.match(printed.train, /Primary result: .*AUC/);
  assert.match(printed.train, /\nIn brackets: .*\n\nPrimary result: .*AUC/);
  assert.is(JSON.parse(read("runs/tutorial/run/test.json")).groups, 14);
  assert.match(read("runs/tutorial/run/report.html"), /Before you quote it[^]*External[^]*Methods/);
  assert.is(read("runs/tutorial/predictions.csv").trim().split("\n").length, 1 + 40);
  assert.ok(existsSync(moved("runs/tutorial/model.html")));
  assert.match(read("runs/tutorial/study/report.html"), "Labels to review");
});

test("the README's ten lines learn XOR", () => {
  const [program] = blocksOf("README.md", "js");
  const loss = parseFloat(node("--input-type=module", "--eval", program));
  assert.ok(loss < 0.01, String(loss));
});

test.run();
