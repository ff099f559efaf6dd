// Operating points, leaks, other data and anonymous reports, from the command line to the files.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { newFolder, readJson, refuse, succeed } from "../support/command.js";
import { csvOf, DECISION, far, farFolder, json, POSITIVE, RECIPE, textOf } from "./other-hospital.js";
import { dataFolder, manifest, manifestOf, rows } from "./tiny.js";

const run = newFolder();
let plain, decided;
test.before(() => {
  plain = json("train", manifest, "--out", run, RECIPE);
  decided = json("train", manifest, "--out", run, RECIPE, DECISION, "--abstain", 0.25);
});

test("a finished run takes an operating point without training again, and its test is scored by it", () => {
  assert.equal(
    [Object.keys(plain.decision), plain.test.operatingPoint],
    [["temperature", "validation"], undefined],
  );
  assert.is(decided.decision.temperature, plain.decision.temperature);
  assert.equal([decided.epochs, decided.validation], [plain.epochs, plain.validation]);
  const { decision } = readJson(join(run, "model/config.json")).lumengrad;
  assert.equal(decided.decision, decision);
  assert.equal(
    [decision.validation.sensitivity, decided.test.operatingPoint.threshold],
    [1, decision.threshold],
  );
  refuse(["train", manifest, "--out", newFolder(), ...RECIPE, "--threshold", "youden"], /needs --positive/);
});

test("evaluate and predict answer by the stored threshold, and evaluate by any column", () => {
  const file = join(newFolder(), "predictions.csv");
  const { operatingPoint, subgroups, warnings } = json(
    "evaluate",
    run,
    far,
    "--predictions",
    file,
    "--by",
    "site",
  );
  const written = csvOf(readFileSync(file));
  const isPositive = (row) => Number(row[`p_${POSITIVE}`]) >= operatingPoint.threshold;
  assert.match(Object.keys(written[0]).join(), /^image,group,label,predicted,p_[^,]+,p_[^,]+,answer$/);
  assert.equal(
    written.map(({ predicted }) => predicted === POSITIVE),
    written.map(isPositive),
  );
  const positives = written.filter(({ label }) => label === POSITIVE);
  assert.is(operatingPoint.sensitivity, positives.filter(isPositive).length / positives.length);
  assert.equal(
    subgroups.map(({ value, samples }) => [value, samples]),
    [
      ["Okafor", 1],
      ["north", 5],
    ],
  );
  assert.not.match(warnings.join(), /leak/i);
  assert.equal(
    json(
      "predict",
      run,
      written.map(({ image }) => image),
    ).map(({ label }) => label),
    written.map(({ predicted }) => predicted),
  );
  refuse(["evaluate", run, far, "--predictions", far], /is part of the data/);
  refuse(["evaluate", run, far, "--join", file, "--predictions", file], /is part of the data/);
});

test("what a starting model saw is kept out of the test, or else named, through every generation", () => {
  const [child, grandchild] = [newFolder(), newFolder()];
  const { stdout, stderr } = succeed(
    "train",
    manifest,
    "--out",
    child,
    RECIPE,
    "--init",
    run,
    "--seed",
    5,
    "--json",
  );
  assert.match(stderr, "The starting model has seen some of this data");
  assert.not.match(JSON.parse(stdout).warnings.join(), /leak/i);
  const [own, parent] = [child, run].map((folder) =>
    csvOf(readFileSync(join(folder, "samples.csv"))).flatMap((row) =>
      row.split === "test" ? row.image_hash : [],
    ),
  );
  assert.equal(own, parent);

  // Without the one test that both have kept clear, there is nothing left to hold out that they did not see.
  const digestOf = (image) =>
    createHash("sha256")
      .update(readFileSync(join(dataFolder, image)))
      .digest("hex");
  const seen = manifestOf(rows.filter(([image]) => !own.includes(digestOf(image).slice(0, 16))));
  const { warnings } = json("train", seen, "--out", grandchild, RECIPE, "--init", join(child, "model"));
  assert.match(warnings[0], /^Leak: \d+ of the \d+ test images (trained|served)/);
  succeed("report", grandchild, "--no-images");
  assert.match(textOf(grandchild), warnings[0]);
  assert.not.match(textOf(grandchild), "used neither to train");

  // On its own sheet a run is scored on its test alone, and on what it learnt from only when that is all there is.
  const again = json("evaluate", run, manifest);
  const tested = readJson(join(run, "test.json"));
  assert.equal([again.samples, again.confusion], [tested.samples, tested.confusion]);
  assert.match(
    again.warnings[0],
    `Leak avoided: ${24 - tested.samples} of the 24 images trained or validated`,
  );
  assert.match(succeed("evaluate", run, seen).stderr, /Warning: Leak: 14 of the \d+ images trained/);
});

test("an anonymous report sets other data beside the test, and no file of it holds an id, a name or a path", () => {
  const out = newFolder();
  succeed("report", run, far, "--out", out, "--anonymous", "--by", "site");
  assert.match(textOf(out), /held-out test groups: 6 images.*Scored on other data: 6 images/);
  const rates = csvOf(readFileSync(join(out, "tables/operating-point.csv"))).filter(
    ({ by, metric }) => by === "image" && metric === "sensitivity",
  );
  assert.equal(
    rates.map(({ set }) => set),
    ["test", "external"],
  );
  assert.is(Number(rates[0].value), decided.test.operatingPoint.sensitivity);

  const secrets = [
    ...[run, dataFolder, farFolder, manifest, far].map((path) => basename(path)),
    ...rows.flatMap(([image, paired, , group]) => [basename(image), basename(paired), group]),
    ...["Ferreira", "Okafor", "data:image", "<img"],
  ];
  const files = readdirSync(out, { recursive: true }).filter((name) => statSync(join(out, name)).isFile());
  assert.ok(files.length > 15);
  for (const name of files) {
    const text = readFileSync(join(out, name), "utf8");
    assert.equal(
      secrets.filter((secret) => text.includes(secret)),
      [],
      name,
    );
  }
});

test.run();
