// Slides, through the jobs. All of them are synthetic.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parseImageName } from "#dist/data/dataset.js";
import { readPicture } from "#dist/data/images/prepare.js";
import {
  check,
  evaluate,
  explain,
  openDevice,
  predict,
  readModel,
  report,
  study,
  train,
} from "#dist/node/index.js";
import { nodePlatform } from "#dist/node/platform.js";
import { TINY } from "../cli/tiny.js";
import { colourAt, folderWith, pictureOf, png, readPng } from "../data/support.js";
import { aperio, GLASS, PINK, PURPLE, pyramid, svs, tiff } from "../slides/support.js";
import { newFolder, readJson } from "../support/command.js";
import { failureOf } from "../support/expect.js";

const device = await openDevice({ precision: "f32" });
test.after(() => device.destroy());
const common = { recipe: TINY[1], alignment: "none", device };
const SIZE = readJson(TINY[1]).imageSize;

const csv = (...rows) => rows.map((row) => row.join()).join("\n");
const square = (x, y, side, colour) => ({ x, y, width: side, height: side, colour });
/** A colour with a grain of its own, so that no two pictures are alike. */
const grainy = (colour, seed) => (x, y) =>
  colour.map((value) => value + (((x >> 2) * 7 + (y >> 2) * seed) % 23) - 11);

/** 6 × 5 tiles at 1 µm a pixel. The first 3 × 2 are pink, and in an abnormal slide the very last is purple. */
function slide(number, isAbnormal, microns = 1) {
  const side = SIZE / microns;
  const tissue = { x: 0, y: 0, width: 3 * side, height: 2 * side, colour: grainy(PINK, number + 1) };
  const marks = [tissue, ...(isAbnormal ? [square(5 * side, 4 * side, side, grainy(PURPLE, 3))] : [])];
  return svs({ width: 6 * side, height: 5 * side, microns, marks });
}

const labelOf = (number) => (number % 2 ? "abnormal" : "normal");
const cohort = folderWith({
  ...Object.fromEntries(
    await Promise.all(Array.from({ length: 10 }, async (_, at) => [`${at}.svs`, await slide(at, at % 2)])),
  ),
  "slides.csv": csv(
    ["image", "label", "group"],
    ...Array.from({ length: 10 }, (_, at) => [`${at}.svs`, labelOf(at), `p${at}`]),
  ),
});
const others = folderWith({
  "abnormal.svs": await slide(11, true, 0.5),
  "damaged.svs": (await slide(12, true)).subarray(0, 300),
  "glass.svs": await svs({ width: 4 * SIZE, height: 4 * SIZE, microns: 1 }),
  "normal.svs": await slide(13, false, 0.25),
  "other.kfb": "x",
});
const other = (name) => join(others, name);
const LAST_TILE = [
  [10, 8],
  [12, 8],
  [12, 10],
  [10, 10],
  [10, 8],
].map((corner) => corner.map((tiles) => tiles * SIZE));

/** The last tile of abnormal.svs is the hottest, and is where it should be in the map and in the GeoJSON. */
function expectLastTileHottest({ heatMap, geoJson }, measurement) {
  const { features } = readJson(geoJson);
  const values = features.map(({ properties }) => properties.measurements[measurement]);
  assert.equal([features.length, values.indexOf(Math.max(...values))], [7, 6]);
  assert.equal([features[6].geometry.coordinates, features[6].properties.objectType], [[LAST_TILE], "tile"]);
  const map = readPng(readFileSync(heatMap));
  const isTinted = (x, y) => new Set(colourAt(map, x, y)).size > 1;
  const [[left, top], , [right, bottom]] = LAST_TILE;
  assert.equal(
    [isTinted(left, top), isTinted(right - 1, bottom - 1), isTinted(left - 1, top), isTinted(left, top - 1)],
    [true, true, false, false],
  );
  // Evidence is drawn over all of the colours, from dark blue to yellow.
  if (measurement === "evidence") assert.ok(colourAt(map, left, top)[1] > colourAt(map, 0, 0)[1] + 40);
}

test("check counts every slide as used or refused, and draws each with its chosen tiles", async () => {
  const names = readdirSync(others);
  const rows = names.map((name) => [other(name), name === "normal.svs" ? "normal" : "abnormal"]);
  const data = join(folderWith({ "a.csv": csv(["image", "label"], ...rows) }), "a.csv");
  const { found, skipped, samples, problems, sheet, readings } = await check({ data, ...common, microns: 1 });
  assert.equal([found, skipped, samples, problems.length], [5, 3, 2, 3]);
  [/row 3: .*damaged\.svs is truncated/, /row 4: .*no tile with stained tissue/, /row 6: .*KFB/].forEach(
    (fault, at) => assert.match(problems[at], fault),
  );
  assert.match(readings.join(), `tiles of ${SIZE} pixels at 1 µm a pixel`);
  const drawn = readPng(readFileSync(sheet));
  const inCell = (row, x, y) => colourAt(drawn, 4 + x, 4 + 388 * row + y);
  const darkened = GLASS.map((value) => Math.floor(0.6 * value));
  assert.is(drawn.height, 4 + 5 * 388);
  assert.equal([inCell(0, 8 * SIZE, 10), inCell(2, 10, 10)], [darkened, darkened]);
  assert.ok(
    inCell(0, 10, 10)[0] > 200 && inCell(0, 388 + 10, 10)[1] < 160,
    "Its tissue is bright, with a tile beside it.",
  );
});

test("slides train as cases unasked, and the model cuts others at its own scale", async () => {
  const out = newFolder();
  await train({ data: join(cohort, "slides.csv"), out, ...common, microns: 1, validation: 0 });
  const { reading, pooling } = await readModel(out);
  assert.equal([reading.microns, reading.tileSize, reading.boxes, !!pooling], [1, SIZE, undefined, true]);
  const rows = await predict({ model: out, images: others, device });
  assert.equal(
    rows.map(({ label }) => label),
    ["abnormal", null, null, "normal", null],
  );
  assert.equal(
    rows.map(({ error }) => !!error),
    [false, true, true, false, true],
  );
  const maps = await explain({ model: out, images: other("abnormal.svs"), out: newFolder(), device });
  expectLastTileHottest(
    maps.find(({ geoJson }) => geoJson),
    "evidence",
  );
  const [healthy] = await explain({ model: out, images: other("normal.svs"), out: newFolder(), device });
  assert.equal([healthy.label, healthy.explained], ["normal", "abnormal"]);
  const external = join(
    folderWith({ "a.csv": csv(["image", "label"], [other("normal.svs"), "normal"]) }),
    "a.csv",
  );
  const page = readFileSync(
    (await report({ folder: out, data: external, images: false, device })).report,
    "utf8",
  );
  assert.match(page, /external set of 1 case/);
});

test("a damaged slide costs only its own row, whether its header shows that or only a tile does", async () => {
  const marks = [square(0, 0, 8 * SIZE, grainy(PINK, 20))];
  const pages = await pyramid({
    width: 8 * SIZE,
    height: 8 * SIZE,
    tile: 2 * SIZE,
    tags: aperio(0.25),
    marks,
  });
  // Tissue is found in the coarser level, which is whole.
  pages[0].tiles[5] = Buffer.from("no Deflate stream");
  const rotten = join(folderWith({ "rotten.svs": tiff(pages) }), "rotten.svs");
  const slides = [rotten, other("damaged.svs"), ...[0, 1, 2, 3, 4, 5].map((at) => join(cohort, `${at}.svs`))];
  const rows = slides.map((path, at) => [path, labelOf(at), `p${at}`]);
  const data = join(folderWith({ "a.csv": csv(["image", "label", "group"], ...rows) }), "a.csv");
  const namedBy = async (job, options) => {
    const notes = [];
    const result = await job({ ...options, onEvent: ({ text }) => notes.push(text) });
    const said = [...notes, ...(result.warnings ?? [])].filter((text) => text?.startsWith("Left out"));
    assert.match(said.join(), /rotten\.svs is truncated or damaged/);
    assert.match(said.join(), /row 3: \S*damaged\.svs is truncated/);
    return result;
  };
  const [out, options] = [newFolder(), { data, ...common, microns: 0.5, pool: "mean", validation: 0 }];
  await namedBy(train, { ...options, out });
  assert.is(readFileSync(join(out, "samples.csv"), "utf8").match(/\.svs/g).length, 6);
  await namedBy(train, { ...options, out });
  assert.is((await namedBy(evaluate, { model: out, data, device })).samples, 6);
  const maps = await namedBy(explain, { model: out, images: data, out: newFolder(), device });
  assert.is(new Set(maps.map(({ image }) => image)).size, 6);

  const folder = newFolder();
  await namedBy(study, { ...options, out: folder, folds: 2, images: false });
  await report({ folder, images: false, device });
  assert.match(readFileSync(join(folder, "report.html"), "utf8"), "Left out 2 damaged slides");
});

test("an interrupted run keeps the features of the slides that are done", async () => {
  const many = (number) =>
    svs({ width: 9 * SIZE, height: 8 * SIZE, marks: [square(0, 0, 9 * SIZE, grainy(PINK, number))] });
  const names = ["a/1.svs", "a/2.svs", "b/3.svs", "b/4.svs"];
  const data = folderWith(
    Object.fromEntries(await Promise.all(names.map(async (name, at) => [name, await many(at + 1)]))),
  );
  const [out, stop, totals] = [join(newFolder(), "run"), new AbortController(), new Set()];
  const onEvent = ({ kind, done, total }) => {
    if (kind !== "progress" || total % 72 !== 0) return;
    totals.add(total);
    if (done >= 2 * 72) stop.abort();
  };
  const options = { data, out, ...common, pool: "mean", validation: 0, onEvent };
  await failureOf(() => train({ ...options, signal: stop.signal }));
  await train(options);
  const [all, left] = totals;
  assert.ok(all === 4 * 72 && left <= 2 * 72, `${left} tiles of ${all} were encoded again.`);
});

test("a model of single cells runs over a slide, with a row for each tile", async () => {
  // Its pictures are twice the network's input, at half the scale.
  const cell = (at) => png(pictureOf(2 * SIZE, 2 * SIZE, grainy(at % 2 ? PURPLE : PINK, at)));
  const data = folderWith({
    ...Object.fromEntries(Array.from({ length: 16 }, (_, at) => [`${at}.png`, cell(at)])),
    "cells.csv": csv(
      ["image", "label", "group"],
      ...Array.from({ length: 16 }, (_, at) => [`${at}.png`, labelOf(at), `p${at}`]),
    ),
  });
  const model = newFolder();
  await train({
    data: join(data, "cells.csv"),
    out: model,
    ...common,
    epochs: 8,
    validation: 0,
    standardise: false,
  });
  const images = ["abnormal.svs", "damaged.svs", "normal.svs"].map(other);
  assert.match(
    (await predict({ model, images: images[0], device }))[0].error,
    /does not say at what scale.*‹microns›/,
  );

  const rows = await predict({ model, images, microns: 0.5, device });
  assert.is(rows.length, 7 + 1 + 6);
  assert.equal(
    [rows[6].image, rows[6].label],
    [`${images[0]}#xywh=${10 * SIZE},${8 * SIZE},${2 * SIZE},${2 * SIZE}`, "abnormal"],
  );
  assert.equal([rows[7].image, rows[7].label], [images[1], null]);
  assert.equal(
    [rows[9].image, rows[9].label],
    [`${images[2]}#xywh=${4 * SIZE},0,${4 * SIZE},${4 * SIZE}`, "normal"],
  );

  // A tile's name works in a manifest, and gives what its own picture gives.
  const picture = png(await readPicture(nodePlatform, parseImageName(rows[6].image)));
  const tiles = folderWith({
    "tile.png": picture,
    "tiles.csv": csv(
      ["image", "label"],
      [`"${rows[6].image}"`, "abnormal"],
      [`"${rows[9].image}"`, "normal"],
    ),
  });
  const again = await predict({
    model,
    images: ["tiles.csv", "tile.png"].map((name) => join(tiles, name)),
    device,
  });
  assert.equal(
    again.map(({ probabilities }) => probabilities),
    [6, 9, 6].map((at) => rows[at].probabilities),
  );
  assert.is((await evaluate({ model, data: join(tiles, "tiles.csv"), device })).accuracy, 1);

  const request = {
    model,
    images: [images[0], rows[6].image],
    out: newFolder(),
    microns: 0.5,
    class: "abnormal",
    device,
  };
  await explain(request);
  const maps = await explain(request);
  expectLastTileHottest(maps.at(-1), "p_abnormal");
  assert.equal([maps[0].image, readPng(readFileSync(maps[0].heatMap)).width], [rows[6].image, 2 * SIZE]);
  writeFileSync(maps.at(-1).geoJson, '{"type": "FeatureCollection", "features": ["annotated"]}');
  assert.match(await failureOf(() => explain(request)), /abnormal\.geojson is not a slide's tiles/);
});

test("a row gives a slide with no scale its own, and tiles in a manifest give a model theirs", async () => {
  const rows = Array.from({ length: 10 }, (_, at) => [
    `"${at}.svs#xywh=0,0,${SIZE},${SIZE}"`,
    labelOf(at),
    `p${at}`,
  ]);
  const data = join(cohort, "tiles.csv");
  writeFileSync(data, csv(["image", "label", "group"], ...rows));
  const model = newFolder();
  await train({ data, out: model, ...common, epochs: 1, validation: 0 });
  assert.equal((await readModel(model)).reading, { modality: "image", microns: 1, tileSize: SIZE });
  const marks = [square(0, 0, 2 * SIZE, PINK)];
  const folder = folderWith({
    "a.svs": await svs({ width: 4 * SIZE, height: 4 * SIZE, microns: null, marks }),
    "a.csv": csv(["image", "MPP"], ["a.svs", "0.5"]),
  });
  const namesOf = async (name, options) =>
    (await predict({ model, images: join(folder, name), device, ...options })).map(
      ({ image, error }) => error ?? image.split("#")[1],
    );
  assert.match((await namesOf("a.svs"))[0], "does not state its scale");
  assert.equal(await namesOf("a.csv"), [`xywh=0,0,${2 * SIZE},${2 * SIZE}`]);
  assert.is((await namesOf("a.svs", { slideMicrons: 1 })).length, 4);
});

test.run();
