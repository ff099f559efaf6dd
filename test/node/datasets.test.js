import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import sharp from "sharp";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { viewOf } from "#dist/data/images/views.js";
import { inspectData, openDataset } from "../support/jobs.js";
import {
  assertMessages,
  assertSamePicture,
  colourAt,
  folderWith,
  preprocessing,
  numbered,
  numberedFiles,
  numberOf,
  options,
  pattern,
  pictureOf,
  png,
  refusal,
  contentOf,
} from "../data/support.js";

/** Enough files to start worker threads. */
const MANY = Array.from({ length: 200 }, (_, at) => `a/${String(at).padStart(3, "0")}.png`);

const openImages = (paths) => openDataset(paths, { ...options, unlabelled: true });

async function numbersIn({ samples, picture }, view) {
  return (await Promise.all(samples.map((sample) => picture(sample, "image", view)))).map(numberOf);
}

test("both views are cut to the box, which applies to the upright image", async () => {
  const upright = pattern(60, 40);
  const onItsSide = pictureOf(40, 60, (x, y) => colourAt(upright, 59 - y, x));
  const root = folderWith({
    "turned.jpg": await sharp(png(onItsSide)).withMetadata({ orientation: 6 }).png().toBuffer(),
    "paired.png": png(pattern(9, 9)),
    "data.csv": 'image,paired,label,box,Paired Box\nturned.jpg,paired.png,a,"30,5,28,20","0,0,8,8"\n',
  });
  const { samples, picture, largestPicture } = await openDataset([join(root, "data.csv")], options);
  const lesion = pictureOf(28, 20, (x, y) => colourAt(upright, 30 + x, 5 + y));
  for (const view of options.views) {
    assertSamePicture(await picture(samples[0], "image", view), viewOf(lesion, view, preprocessing));
    assertSamePicture(await picture(samples[0], "paired", view), pattern(8, 8));
  }
  assert.is(largestPicture, 22 * 16);
});

test("each file is decoded once, and comes back the same from memory and from disk", async () => {
  for (const memoryBudget of [undefined, 10_000]) {
    const root = folderWith(numberedFiles(MANY));
    const progress = [];
    const dataset = await openDataset([root], {
      ...options,
      memoryBudget,
      onProgress: (...step) => progress.push(step),
    });
    rmSync(root, { recursive: true });
    assert.equal(
      progress,
      MANY.map((_, at) => [at + 1, MANY.length]),
    );
    for (const view of options.views) assert.equal(await numbersIn(dataset, view), [...MANY.keys()]);
    await dataset.close();
  }
});

test("among many files decoded at once, each gets its own verdict", async () => {
  const jpeg = await sharp(png(pattern(64, 64)))
    .jpeg()
    .toBuffer();
  const scan = jpeg.indexOf(Buffer.from([0xff, 0xda]));
  const padded = Buffer.concat([jpeg.subarray(0, scan), Buffer.alloc(3), jpeg.subarray(scan)]);
  const root = folderWith(
    Object.fromEntries(MANY.map((name, at) => [name, at % 2 ? jpeg.subarray(0, -200) : padded])),
  );
  const { problems } = await inspectData([root], options);
  assertMessages(
    problems,
    MANY.filter((_, at) => at % 2).map((name) => `${name} is truncated or damaged (it is cut short)`),
  );
});

/** Opens a folder from a disk cache in a new process that never closes it, and returns what that prints. */
function openInNewProcess(root, temporary) {
  const script = `
    import { openDataset } from "${import.meta.resolve("../support/jobs.js")}";
    const opening = openDataset([process.argv[1]], ${JSON.stringify({ ...options, memoryBudget: 0 })});
    console.log(await opening.then(({ samples }) => samples.length, String));`;
  const env = { ...process.env, TMPDIR: temporary, TEMP: temporary };
  return execFileSync(process.execPath, ["--input-type=module", "-e", script, root], {
    env,
    encoding: "utf8",
  });
}

test("a process that never closes its data ends by itself and leaves no cache", () => {
  const temporary = folderWith({});
  assert.is(openInNewProcess(folderWith(numberedFiles(MANY)), temporary), "200\n");
  assert.equal(readdirSync(temporary), []);
});

test("a cache that cannot be written says where to put it", () => {
  const printed = openInNewProcess(folderWith(numberedFiles(MANY)), join(folderWith({}), "gone"));
  assert.match(printed, /^InputError: .*cannot be written to \S+gone.*Set TMPDIR/);
});

test("a sample table follows bytes, boxes, labels, groups and order, but not place", async () => {
  async function tableOf(rows, files = {}) {
    const manifest = ["image,label,group,box", ...rows].join("\n");
    const root = folderWith({ ...numberedFiles(["1.png", "2.png"]), ...files, "data.csv": manifest });
    return contentOf(await openDataset([join(root, "data.csv")], options));
  }
  const [first, second] = ["1.png,a,p,", "2.png,b,q,"];
  const original = await tableOf([first, second]);
  assert.is(await tableOf([first, `moved/${second}`], { "moved/2.png": numbered(1) }), original);
  const changed = await Promise.all([
    tableOf([first, second], { "2.png": numbered(9) }),
    tableOf([second, first]),
    ...["2.png,b,q,0 0 4 4", "2.png,a,q,", "2.png,b,p,"].map((row) => tableOf([first, row])),
  ]);
  assert.is(new Set([original, ...changed]).size, 6);
});

test("opening data with problems throws them all", async () => {
  const root = folderWith({ "a/1.png": "", "a/2.png": numbered(2), "b/3.png": "<html>" });
  const lines = (await refusal(() => openDataset([root], options))).split("\n");
  assertMessages(lines, [/2 problems/, /1\.png is empty/, /3\.png is not a PNG/]);
});

test("images are found in the order given, folders sorted and without clutter", async () => {
  const root = folderWith(
    numberedFiles(["z.png", "set/b.JPG", "set/a/c.png", "set/._b.JPG", "set/notes.txt", "scan"]),
  );
  const found = await openImages(["z.png", "set", "scan", "z.png"].map((name) => join(root, name)));
  assert.equal(
    found.samples.map(({ image }) => relative(root, image.path)),
    ["z.png", join("set/a/c.png"), join("set/b.JPG"), "scan", "z.png"],
  );
  assert.equal(await numbersIn(found, "evaluation"), [0, 2, 1, 5, 0]);
});

test("all images that cannot be read are named together", async () => {
  const root = folderWith({ "1.png": numbered(1).subarray(0, 50), "2.png": numbered(2) });
  const lines = (await refusal(() => openImages([root, join(root, "gone.png")]))).split("\n");
  assertMessages(lines, [/2 problems/, /1\.png is truncated/, /gone\.png does not exist/]);
  assert.match(await refusal(() => openImages([folderWith({})])), "holds no PNG");
});

test.run();
