// What is noticed of the pictures and the classes, though nothing is wrong with the files.
import { PNG } from "pngjs";
import sharp from "sharp";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { signatureOf } from "#dist/data/images/signature.js";
import { findNearDuplicates } from "#dist/data/near-duplicates.js";
import { smallClassWarnings } from "#dist/data/splits/small-classes.js";
import { syntheticPair } from "#dist/data/synthetic.js";
import { Random } from "#dist/random.js";
import { inspectData } from "../support/jobs.js";
import { assertMessages, colourAt, folderWith, options, pictureOf, png } from "./support.js";

const lesion = (index) => syntheticPair(index, 0, 96).image;
const read = (files, reading) =>
  inspectData([folderWith(files)], { ...options, groupFrom: "^p\\d+", ...reading });

test("the same view, resized or in another light, joins two groups, and is not reported within one", async () => {
  const files = Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`a/p${at}.png`, png(lesion(at))]));
  const { nearDuplicates, dataset } = await read({
    ...files,
    "a/p20.jpg": await sharp(files["a/p1.png"]).resize(200, 150, { fit: "fill" }).jpeg().toBuffer(),
    "a/p21.png": await sharp(files["a/p2.png"])
      .removeAlpha()
      .linear([0.5, 0.7, 0.8], [20, 0, 5])
      .png()
      .toBuffer(),
    "a/p3-again.png": await sharp(files["a/p3.png"]).resize(72).png().toBuffer(),
  });
  assert.equal(
    nearDuplicates.map((pair) => pair.map(({ group }) => group).join()),
    ["p1,p20", "p2,p21"],
  );
  assertMessages(dataset.warnings, [
    /2 near-duplicates across groups, such as \S+p1\.png in the group "p1" and/,
  ]);
  assert.is(new Set(dataset.samples.map(({ group }) => group)).size, 12);
});

test("pictures that share only a border, or that are blank, are not near-duplicates", () => {
  const framed = (index) => {
    const picture = lesion(index);
    return pictureOf(96, 96, (x, y) =>
      Math.hypot(x - 56, y - 48) < 34
        ? colourAt(picture, x, y)
        : Array(3).fill(x < 16 && y % 16 < 4 ? 255 : 0),
    );
  };
  const pictures = [
    ...Array.from({ length: 40 }, (_, at) => framed(at)),
    ...[0, 90].map((grey) => pictureOf(9, 9, () => [grey, grey, grey])),
  ];
  assert.equal(
    findNearDuplicates(pictures.map((picture, group) => ({ group, signature: signatureOf(picture) }))),
    [],
  );
});

test("every noisy copy is found among thousands", () => {
  const random = new Random("test", 0);
  const originals = Array.from({ length: 3000 }, () => new Int8Array(484).map(() => random.uniform(-90, 90)));
  const copies = originals
    .slice(0, 50)
    .map((signature) => signature.map((value) => value + random.uniform(-35, 35)));
  const pairs = findNearDuplicates(
    [...originals, ...copies].map((signature, group) => ({ signature, group })),
  );
  assert.equal(
    pairs.map(([a, b]) => [a.group, b.group]),
    copies.map((_, at) => [at, 3000 + at]),
  );
});

test("16-bit images are read at the depth of the brightest, unless another is given", async () => {
  const deep = (...levels) =>
    PNG.sync.write(
      { width: 3, height: 1, data: Buffer.from(Uint16Array.from(levels).buffer) },
      { bitDepth: 16, colorType: 0, inputColorType: 0, inputHasAlpha: false },
    );
  const files = { "a/p1.png": deep(0, 2048, 4095), "a/p2.png": deep(255, 0, 128) };
  const greysOf = ({ dataset: { samples, picture } }) =>
    Promise.all(
      samples.map(async (sample) => [
        ...(await picture(sample, "image", "training")).pixels.filter((_, at) => at % 4 === 0),
      ]),
    );
  const [plain, twelve, auto, eight] = await Promise.all(
    [undefined, 12, "auto", 8].map((bitDepth) => read(files, { bitDepth })),
  );
  assert.equal([plain.dataset.bitDepth, plain.dataset.warnings], [12, []]);
  assert.match(plain.readings.at(-1), /as 12-bit.*‹bitDepth›/);
  assert.equal(await greysOf(plain), await greysOf(twelve));
  assert.equal(await greysOf(twelve), [
    [0, 128, 255],
    [16, 0, 8],
  ]);
  assert.equal(await greysOf(auto), [
    [0, 128, 255],
    [255, 0, 128],
  ]);
  assert.equal(twelve.dataset.warnings, []);
  assertMessages(eight.problems, [/p1\.png has values up to 4095, more than ‹bitDepth: 8› holds/]);

  const depthOf = async (level) => (await read({ "a/p1.png": deep(0, 0, level) })).dataset.bitDepth;
  assert.equal(await Promise.all([200, 1900, 4096, 40000].map(depthOf)), [8, 12, 14, 16]);
  const mixed = await read({ ...files, "a/p3.png": deep(0, 9, 65535) });
  assertMessages(mixed.problems, [
    /2 of 3 16-bit images use 12 bits.*p3\.png.*‹bitDepth: auto›.*‹bitDepth: 16›/s,
  ]);
  const verbatim = await read(files, { verbatim: "all" });
  assert.equal((await greysOf(verbatim))[0], [0, 8, 16]);
  assertMessages(verbatim.dataset.warnings, [/2 16-bit images came out nearly black.*‹bitDepth: 12›/]);
});

test("a class too small to split or to score is named", () => {
  const of = (label, groups) => Array.from({ length: groups }, (_, group) => ({ label, group }));
  const splits = {
    train: [...of("a", 30), ...of("b", 9), ...of("c", 1)],
    validation: [...of("a", 5), ...of("b", 2)],
    test: [],
  };
  assertMessages(smallClassWarnings(splits, ["a", "b", "c"]), [
    /"b" is too small to score well, with 2 groups for validation/,
    /"c" is too small to split: it has 1 group for training and none for validation/,
  ]);
});

test.run();
