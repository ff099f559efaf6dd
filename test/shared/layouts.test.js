// The inputs of shared/data/faults/layouts, against the samples that lie beside them, and the real folders.
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { boxText } from "#dist/data/images/boxes.js";
import { listSamples } from "#dist/data/sources/sources.js";
import { nodePlatform } from "#dist/node/platform.js";
import { assertMessages, options } from "../data/support.js";
import { inspectData } from "../support/jobs.js";

const data = fileURLToPath(new URL("../../../shared/data/", import.meta.url));
const at = (name) => join(data, "faults", "layouts", name);
const read = (name, reading) => inspectData([at(name)], { ...options, ...reading });

const READ = [
  ["masks-beside-images"],
  ["masks-in-each-class"],
  ["fold-folders"],
  ["nested-classes", { layout: "any/any/class" }],
  ["several-findings.csv", { mapLabel: { "Effusion|Nodule": "" } }],
  ["box-columns.csv"],
  ["masks-with-ignore/images", { masks: at("masks-with-ignore/masks") }],
  ["archive.zip"],
];
for (const [name, reading] of READ) {
  test(`${name} gives its expected samples`, async () => {
    const { dataset, problems } = await read(name, reading);
    const top = at(name.endsWith(".zip") ? name : "");
    const found = dataset.samples.map(({ image, label }) => [
      relative(top, image.path),
      label,
      boxText(image.box),
    ]);
    const expected = parse(readFileSync(at(`${name.split(/[./]/)[0]}.expected.csv`)), { from: 2 });
    assert.equal([problems, found.sort()], [[], expected.sort()]);
  });
}

const REFUSED = [
  ["nested-classes", /can be read in \d ways.*‹layout: any\/any\/class›/s],
  ["several-findings.csv", /row 6: the label "Effusion\|Nodule" names several findings/],
  ["missing-scan.csv", /P0013_chest\.png does not exist\. Check the path/],
  ["phone-photos", /IMG_0002\.heic is /, { unlabelled: true }],
  ["../../skin-pairs", /"clinical", "dermoscopic" \(views of the same cases\).*train\.csv/],
  ["../../blood/cells", /\(patients\)/],
];
for (const [name, fault, reading] of REFUSED)
  test(`${name} is refused`, async () => assertMessages((await read(name, reading)).problems, [fault]));

test("the real class folders are read as such", async () => {
  for (const [name, classes] of Object.entries({ cells: 5, larynx: 3 })) {
    const { entries, passedOver, problems } = await listSamples(nodePlatform, [join(data, name)], {
      modalities: ["image"],
    });
    assert.equal(
      [problems, passedOver, new Set(entries.map(({ sample }) => sample.label)).size],
      [[], 0, classes],
    );
  }
});

test.run();
