// Each table that lists a film's frames gives their times.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { folderWith } from "../data/support.js";
import { FIXTURES, newFolder, succeed } from "../support/command.js";
import { dicom } from "../support/dicom.js";
import { recipeOf } from "./tiny.js";

const tags = { 0x00181065: ["DS", "0\\750\\1250"], 0x00280008: ["IS", "3"] };
const film = (seed) =>
  dicom({ values: Array.from({ length: 48 }, (_, at) => (at * at * seed) % 97), width: 4, height: 4, tags });
const data = folderWith({
  "a/one.dcm": film(1),
  "a/two.dcm": film(2),
  "b/three.dcm": film(3),
  "b/four.dcm": film(5),
});

function assertTimed(csv) {
  const frames = parse(csv, { columns: true }).map(({ image, time }) => `${image.split("#")[1]} at ${time}`);
  assert.equal(new Set(frames), new Set(["frame=1 at 0", "frame=2 at 0.75", "frame=3 at 2"]));
}

test("study, predict and explain give each frame's row its time", () => {
  const study = newFolder();
  succeed("study", data, recipeOf({ epochs: 1 }), "--folds", "2", "--out", study);
  assertTimed(readFileSync(join(study, "predictions.csv")));
  const model = join(FIXTURES, "74e4d13/vit");
  assertTimed(succeed("predict", model, data).stdout);
  assertTimed(succeed("explain", model, join(data, "a/one.dcm"), "--out", newFolder()).stdout);
});

test.run();
