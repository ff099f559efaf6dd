// Slides' features that were made elsewhere, through the jobs. All of them are synthetic.
import { join } from "node:path";
import h5wasm from "h5wasm/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readFeatureFile } from "#dist/data/slides/feature-files.js";
import { check, explain, openDevice, predict, readModel, train } from "#dist/node/index.js";
import { nodePlatform } from "#dist/node/platform.js";
import { Random } from "#dist/random.js";
import { folderWith } from "../data/support.js";
import { PINK, svs } from "../slides/support.js";
import { newFolder, readJson } from "../support/command.js";

const device = await openDevice({ precision: "f32" });
test.after(() => device.destroy());

const labelOf = (number) => (number % 2 ? "abnormal" : "normal");

await h5wasm.ready;

/** As TRIDENT saves it. In an abnormal slide, the first feature of the last tile stands out. */
function writeFeatures(path, { tiles, isAbnormal, width = 16, encoder = "uni_v1" }) {
  const random = new Random(path.slice(-8), 1);
  const data = Float32Array.from({ length: tiles * width }, () => random.uniform());
  if (isAbnormal) data.fill(9, (tiles - 1) * width, (tiles - 1) * width + 4);
  const corners = Int32Array.from(
    { length: 2 * tiles },
    (_, at) => 256 * (at % 2 ? Math.floor(at / 100) : (at % 100) / 2),
  );
  const file = new h5wasm.File(path, "w");
  file.create_dataset({ name: "features", data, shape: [tiles, width] }).create_attribute("encoder", encoder);
  file
    .create_dataset({ name: "coords", data: corners, shape: [tiles, 2] })
    .create_attribute("patch_size_level0", 256);
  file.close();
}

test("one vector for a slide needs no place, and STAMP's first files are in units of their own", async () => {
  const read = (name, rows) => {
    const path = join(newFolder(), "a.h5");
    const file = new h5wasm.File(path, "w");
    file.create_dataset({ name, data: new Float32Array(4 * rows), shape: [rows, 4] });
    file.create_dataset({ name: "coords", data: Int32Array.of(0, 0, 224, 0, 448, 0), shape: [3, 2] });
    file.close();
    return readFeatureFile(nodePlatform, { path, tiling: { slideMicrons: 0.25 } });
  };
  assert.equal(
    (await read("features", 1)).items.map(({ box }) => box),
    [undefined],
  );
  assert.equal((await read("features", 3)).items[2].box, { x: 448, y: 0, width: 224, height: 224 });
  assert.equal((await read("feats", 3)).items[2].box, { x: 2048, y: 0, width: 1024, height: 1024 });
});

test("files of features train as they are, with no encoder, and only with their own kind", async () => {
  const rows = Array.from({ length: 10 }, (_, at) => [`slide-${at}`, labelOf(at), `p${at}`]);
  const root = folderWith({ "a.csv": ["image,label,group", ...rows].join("\n") });
  for (const at of rows.keys())
    writeFeatures(join(root, `slide-${at}.h5`), { tiles: 20 + at, isAbnormal: at % 2 });
  const [data, model] = [join(root, "a.csv"), newFolder()];
  await train({ data, root, out: model, pool: "max", validation: 0, device });
  const { architecture, weights } = await readModel(model);
  assert.equal([architecture.name, architecture.width, architecture.encoder], ["features", 16, "uni_v1"]);
  assert.ok([...weights.keys()].every((name) => name.startsWith("pooling.")));

  const fresh = newFolder();
  // The first is larger than one part of a bag.
  writeFeatures(join(fresh, "a.h5"), { tiles: 2100, isAbnormal: true });
  writeFeatures(join(fresh, "b.h5"), { tiles: 25 });
  writeFeatures(join(fresh, "c.h5"), { tiles: 25, encoder: "conch" });
  const large = join(
    folderWith({
      "a.svs": await svs({
        width: 256,
        height: 256,
        marks: [{ x: 0, y: 0, width: 256, height: 256, colour: PINK }],
      }),
    }),
    "a.svs",
  );
  const answers = await predict({ model, images: [fresh, large], device });
  assert.equal(
    answers.map(({ label }) => label),
    ["abnormal", "normal", null, null],
  );
  assert.match(
    answers[2].error,
    /c\.h5 has 16 features a tile from "conch", and the model learnt from 16 features a tile from "uni_v1"/,
  );
  assert.match(answers[3].error, /a\.svs is not a file of features/);
  const [{ geoJson }] = await explain({ model, images: join(fresh, "a.h5"), out: newFolder(), device });
  const { features } = readJson(geoJson);
  const hottest = features.reduce((a, b) =>
    b.properties.measurements.evidence > a.properties.measurements.evidence ? b : a,
  );
  assert.equal(hottest.geometry.coordinates[0][0], [49 * 256, 41 * 256]);

  writeFeatures(join(root, "slide-3.h5"), { tiles: 25, width: 8 });
  const { problems } = await check({ data, root, device });
  assert.match(problems.join(), /^\S+ row 5: \S+ has 8 features a tile .* and the others have 16/);
});

test.run();
