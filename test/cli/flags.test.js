import { readFileSync } from "node:fs";
import { Command } from "commander";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { withFlags } from "#dist/cli/flags.js";
import { newProgram } from "#dist/cli/program.js";
import { checkOptions } from "#dist/workflows/steps/job.js";
import { studyOptions } from "#dist/workflows/study.js";
import { REFERENCE, referenceText } from "../../scripts/reference.js";

function read(line) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} });
  withFlags(command, studyOptions.shape).parse(`--out study ${line}`.trim().split(" "), { from: "user" });
  const { out, ...flags } = command.opts();
  checkOptions(studyOptions, { data: "data", out, ...flags });
  return flags;
}

for (const [line, expected] of [
  ["", {}],
  ["--epochs 3 --lr 1e-4", { epochs: 3, lr: 1e-4 }],
  ["--freeze 3 --bit-depth 12 --positive 1", { freeze: 3, bitDepth: 12, positive: "1" }],
  ["--freeze backbone --threshold 0.5", { freeze: "backbone", threshold: "0.5" }],
  ["--no-standardise --anonymous --no-tune", { standardise: false, anonymous: true, tune: false }],
  ["--init 1", { init: "1" }],
  ["--init a --init b,c", { init: ["a", "b,c"] }],
  ["--join a,b.csv --join c.csv", { join: ["a,b.csv", "c.csv"] }],
  ["--one-hot 1,none --one-hot c", { oneHot: ["1", "none", "c"] }],
  ["--jitter none", { jitter: [] }],
  ["--crop-area 0.5,1 --aligned-blocks 3,-1", { cropArea: [0.5, 1], alignedBlocks: [3, -1] }],
  ["--map-label >=CIN2=1 --map-label x=", { mapLabel: { ">=CIN2": "1", x: "" } }],
  ["--freeze-by-architecture resnet18=2", { freezeByArchitecture: { resnet18: 2 } }],
  ["--column Label=a=b", { column: { label: "a=b" } }],
])
  test(`reads "${line}" by the options' types`, () => assert.equal(read(line), expected));

test("refuses text that is not of the option's type", () => {
  assert.throws(() => read("--lr 0,01"), /Write a number/);
  assert.throws(() => read("--map-label a"), /FROM=TO/);
  assert.throws(() => read("--core fast"), /must be one of auto/);
});

test("help opens with a few options, and has the rest in sections", () => {
  for (const command of newProgram().commands) {
    const [first] = command.helpInformation().match(/^Options:\n(.+\n)+/m);
    assert.ok(first.match(/^ {2}--/gm).length <= 12, command.name());
  }
  const train = newProgram().commands.find((command) => command.name() === "train");
  assert.match(train.helpInformation(), /^Options:\n {2}--out [^]+^Reading data:[^]+^Training:[^]+^Device:/m);
});

test("docs/reference.md is current", () => {
  const written = readFileSync(REFERENCE, "utf8").replaceAll("\r\n", "\n");
  assert.is(written, referenceText(), "Run node scripts/reference.js");
});

test.run();
