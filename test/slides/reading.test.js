import { readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { zipSync } from "fflate";
import sharp from "sharp";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { imageName, parseImageName } from "#dist/data/dataset.js";
import { readPicture } from "#dist/data/images/prepare.js";
import { readFeatureFile } from "#dist/data/slides/feature-files.js";
import { isSlide } from "#dist/data/slides/kinds.js";
import { prepareSlide } from "#dist/data/slides/prepare-slide.js";
import { readOverview, tilesOf } from "#dist/data/slides/tiles.js";
import { slideTools } from "#dist/node/images/slides/tools.js";
import { nodePlatform } from "#dist/node/platform.js";
import {
  assertSamePicture,
  colourAt,
  folderWith,
  pattern,
  pictureOf,
  readPng,
  refusal,
} from "../data/support.js";
import {
  answersFor,
  aperio,
  fixture,
  GLASS,
  jpeg2000Slide,
  PINK,
  PURPLE,
  pyramid,
  ramp,
  svs,
  tiff,
  viewing,
} from "./support.js";

const saved = (bytes, name = "a.svs") => join(folderWith({ [name]: bytes }), name);
const square = (x, y, side, colour) => ({ x, y, width: side, height: side, ...(colour && { colour }) });
const detail = (x, y) => [128 + ((7 * x + y) % 128), (3 * y + x) % 100, 160];
const SMALL = { width: 330, height: 270, marks: [square(0, 0, 200, detail)] };
const tilesIn = (path, tiling, size = 64) => tilesOf(nodePlatform, { path, tiling }, viewing(size));
const boxesIn = async (...args) => (await tilesIn(...args)).tiles.map(({ box }) => box);
const regionOf = (path, box) => readPicture(nodePlatform, { path, box });

test("a tile's name says where it is, and is read back", () => {
  const tile = { path: "a#1.svs", box: { x: 0, y: 448, width: 224, height: 225 }, isTile: true };
  assert.is(imageName(tile), "a#1.svs#xywh=0,448,224,225");
  assert.equal(parseImageName(imageName(tile)), tile);
});

test("a region across stored tiles has the slide's own pixels, in either byte order", async () => {
  const pages = await pyramid({ ...SMALL, tile: 16, tags: aperio(0.5) });
  for (const bigEndian of [false, true]) {
    const region = await regionOf(saved(tiff(pages, { bigEndian })), square(50, 61, 90));
    assertSamePicture(
      region,
      pictureOf(90, 90, (x, y) => detail(x + 50, y + 61)),
    );
  }
  assert.match(
    await refusal(() => regionOf(saved(tiff(pages)), square(300, 0, 64))),
    /is 330×270 at level 0/,
  );
});

test("libvips' pyramids are read, with their scale, as libvips reads them", async () => {
  const { width, height, pixels } = pattern(200, 150);
  const common = { pyramid: true, tile: true, tileWidth: 64, tileHeight: 64, xres: 4000, yres: 4000 };
  for (const kind of [
    { compression: "lzw", bigtiff: true },
    { compression: "jpeg" },
    { compression: "jpeg", quality: 95 },
  ]) {
    const image = sharp(pixels, { raw: { width, height, channels: 4 } }).removeAlpha();
    const path = saved(await image.tiff({ ...common, ...kind }).toBuffer(), "a.tif");
    const expected = { width, height, pixels: await sharp(path).ensureAlpha().raw().toBuffer() };
    const [{ pictures, slide }] = await answersFor([{ path, box: { x: 0, y: 0, width, height } }]);
    assertSamePicture(pictures[0], expected, { name: JSON.stringify(kind) });
    assert.is(slide.microns.toFixed(4), "0.2500");
  }
});

for (const [name, compression] of [
  ["rgb.j2k", 33005],
  ["ycbcr.j2k", 33003],
  ["ycbcr-422.j2k", 33003],
]) {
  test(`JPEG 2000 tiles like ${name} give their colours`, async () => {
    const region = await regionOf(saved(jpeg2000Slide(name, compression)), square(0, 0, 64));
    assertSamePicture(
      region,
      pictureOf(64, 64, (x, y) => ramp(x % 32, y % 32)),
      { levels: 2 },
    );
  });
}

test("tiles cover the same tissue whatever the scanner's scale, by the true ratio", async () => {
  for (const [microns, side] of [
    [0.46, 70],
    [0.53, 60],
    [0.25, 128],
    [0.125, 256],
  ]) {
    // A square of 16 µm, in the corner of a tile of 32.
    const marks = [square(0, 0, Math.round(16 / microns), PURPLE)];
    const path = saved(await svs({ width: 300, height: 280, microns, marks }));
    const [{ tile, pictures }, ...others] = await answersFor([{ path }], 64);
    assert.equal([tile, others], [square(0, 0, side), []]);
    assert.equal(
      [30, 33].map((at) => colourAt(pictures[0], at, at)),
      [PURPLE, GLASS],
      `at ${microns}`,
    );
  }
  assert.equal(await boxesIn(saved(await svs(SMALL)), { microns: 2 }), [square(0, 0, 256)]);
});

test("a slide with no scale is named, and is given one only by the user", async () => {
  const path = saved(await svs({ ...SMALL, microns: null }));
  assert.match(
    await refusal(() => tilesIn(path)),
    /a\.svs is a slide that does not state its scale.*slide_microns.*slideMicrons/,
  );
  assert.is((await boxesIn(path, { slideMicrons: 0.25 }))[0].width, 128);
  const stated = saved(await svs(SMALL));
  assert.is((await boxesIn(stated, { slideMicrons: 0.25 }))[0].width, 64);
  assert.is((await boxesIn(stated, { rowMicrons: 0.25 }))[0].width, 128);
  assert.match(await refusal(() => tilesIn(stated, { rowMicrons: 40 })), "not in µm a pixel");
  assert.match(await refusal(() => tilesIn(stated, { tileSize: 64 })), /the model does not say.*microns/);
});

test("each maker's way of stating the scale is read, and a printer's resolution is none", async () => {
  const philips =
    '<DataObject ObjectType="DPUfsImport"><Attribute Name="DICOM_PIXEL_SPACING" PMSVR="IDoubleArray">&quot;0.000243&quot; ';
  for (const [tags, microns] of [
    [aperio("0,2527"), 0.2527],
    [{ 270: '<OME><Pixels PhysicalSizeX="325" PhysicalSizeXUnit="nm"/></OME>' }, 0.325],
    [{ 270: philips }, 0.243],
    [{ 282: { rational: [40_000, 1] }, 296: 3 }, 0.25],
    [{ 282: { rational: [72, 1] }, 296: 2 }, undefined],
  ]) {
    const path = saved(tiff(await pyramid({ width: 64, height: 64, tags })));
    assert.is((await readOverview(nodePlatform, { path }, 8)).slide.microns?.toFixed(6), microns?.toFixed(6));
  }
});

test("a lone cell is tissue, and tinted glass, dust and a scanner's fill are not", async () => {
  const cell = square(1010, 500, 20, PURPLE);
  const others = [
    square(100, 100, 60, [70, 70, 68]),
    square(448, 0, 224, [255, 255, 255]),
    square(0, 672, 224, [0, 0, 0]),
  ];
  for (const glass of [GLASS, [226, 220, 200]]) {
    const path = saved(
      await svs({
        width: 1400,
        height: 900,
        downsamples: [1, 4, 16],
        glass,
        jpeg: true,
        marks: [...others, cell],
      }),
    );
    assert.equal(await boxesIn(path, undefined, 224), [square(896, 448, 224)]);
  }
  const full = saved(await svs({ width: 128, height: 128, marks: [square(0, 0, 128, PINK)] }));
  assert.is((await boxesIn(full)).length, 4);
});

test("a slide with no tissue is an error, with its thumbnail", async () => {
  const message = await refusal(async () => tilesIn(saved(await svs({ width: 330, height: 270 }))));
  const [, thumbnail] = /a\.svs has no tile with stained tissue\. Its thumbnail is (.+\.png)\./.exec(message);
  assertSamePicture(
    readPng(readFileSync(thumbnail)),
    pictureOf(330, 270, () => GLASS),
  );
  rmSync(dirname(thumbnail), { recursive: true });
});

test("a mark in the far corner is in a whole tile, and in its place in every level", async () => {
  const [width, height] = [4111, 3087];
  const marks = [square(width - 64, height - 64, 32, PURPLE)];
  const path = saved(await svs({ width, height, downsamples: [1, 4, 16], marks }));
  assert.equal(await boxesIn(path, undefined, 256), [square(3840, 2816, 256)]);
  assert.equal(await boxesIn(path, undefined, 200), [square(width - 200, height - 200, 200)]);
  for (const size of [256, 64, 16]) {
    const [{ pictures }] = await answersFor([{ path, box: square(width - 256, height - 256, 256) }], size);
    const row = Array.from({ length: size }, (_, x) => colourAt(pictures[0], x, (size * 13) / 16)[1] < 146);
    assert.ok(Math.abs(row.indexOf(true) - (192 * size) / 256) <= (size === 256 ? 0 : 1), `at ${size}`);
  }
});

test("the label and the macro picture are never read, and are no part of the digest", async () => {
  const [base, small] = await pyramid({ ...SMALL, tags: aperio(0.5) });
  const secret = Buffer.alloc(30_000, "Jane Doe ");
  const named = (name) => ({ 270: `Aperio Image Library v12\n${name} 82x67` });
  const label = { tags: { ...small.tags, ...named("label"), 259: 1 }, tiles: small.tiles.map(() => secret) };
  const bytes = tiff([
    base,
    label,
    small,
    { tags: { 256: 100, 257: 100, ...named("macro") }, strip: secret },
  ]);
  const path = saved(bytes);
  // A directory is fetched with the kilobyte that follows it.
  const [first, last] = [bytes.indexOf(secret) + 1024, bytes.indexOf(secret) + secret.length];
  const slice = async (start, length) => {
    assert.ok(start >= last || start + length <= first, "It read the label.");
    return bytes.subarray(start, start + length);
  };
  const files = { read: (_, length) => slice(0, length), open: async () => ({ size: bytes.length, slice }) };
  const request = { path, cuts: [{}], survey: { tiles: viewing(64), overview: 80 } };
  const { value } = await (await prepareSlide(request, { ...slideTools, files })).next();
  assert.is(value.digest, (await tilesIn(saved(await svs(SMALL)))).digest);
  assert.is.not(
    value.digest,
    (await tilesIn(saved(await svs({ ...SMALL, marks: [square(0, 0, 201, detail)] })))).digest,
  );
});

test("it says which focal plane was read, and of how many", async () => {
  const planes = await Promise.all(
    [PINK, PURPLE, PURPLE].map((colour) =>
      pyramid({ ...SMALL, marks: [square(0, 0, 64, colour)], tags: aperio(0.5) }),
    ),
  );
  const path = saved(tiff(planes.flat()));
  assert.equal((await tilesIn(path)).notes, [`Read focal plane 1 of 3 of ${path}.`]);
  assert.equal(colourAt(await regionOf(path, square(0, 0, 8)), 0, 0), PINK);
  assert.equal((await tilesIn(saved(tiff(planes[0])))).notes, []);
});

test("a tiled photograph is a picture, and a slide never is, whatever it is called", async () => {
  const scale = { 282: { rational: [20_000, 1] }, 296: 3 };
  for (const [slide, expected] of [
    [{ width: 4000, height: 3000, downsamples: [1] }, false],
    [{ width: 1600, height: 1200 }, false],
    [{ width: 1600, height: 1200, downsamples: [1], tags: scale }, false],
    [{ width: 4000, height: 3000 }, true],
    [{ width: 1600, height: 1200, tags: scale }, true],
    [{ width: 4000, height: 3000, downsamples: [1], tags: scale }, true],
    [{ width: 9000, height: 9000, downsamples: [1] }, true],
  ]) {
    const path = saved(tiff(await pyramid({ tile: 128, ...slide })), "a.tif");
    assert.is(await isSlide(nodePlatform.files, path), expected, JSON.stringify(slide));
  }
  const photograph = saved(tiff(await pyramid(SMALL)), "a.tif");
  assert.equal(
    (await answersFor([{ path: photograph }], 64)).map(({ slide }) => slide),
    [undefined],
  );
  const misnamed = saved(await svs(SMALL), "a.jpg");
  assert.is((await answersFor([{ path: misnamed }], 64)).length, 16);
  assert.match(await refusal(() => regionOf(misnamed)), "is a whole slide");
});

test("what cannot be read is refused by name, and the next slide is still read", async () => {
  const whole = await svs({ ...SMALL, jpeg: true });
  const garbled = Buffer.from(whole).fill(0, 700, 1500);
  const root = folderWith({
    ...{
      "a.kfb": "x",
      "b.sdpc": "x",
      "c.VSI": whole,
      "d.svs": whole.subarray(0, -200),
      "e.svs": garbled,
      "f.svs": "",
    },
    "g.svs": jpeg2000Slide("", 33005, fixture("rgb.j2k").subarray(0, -40)),
    "h.svs": await svs({ ...SMALL, tags: { ...aperio(0.5), 258: [16, 16, 16] } }),
    "i.zip": zipSync({ "a.svs": whole }),
    "whole.svs": whole,
  });
  for (const [name, fault] of Object.entries({
    "a.kfb": "in the KFB format",
    "b.sdpc": "in the SDPC format",
    "c.VSI": "in the VSI format",
    "d.svs": "truncated or damaged",
    "e.svs": "truncated or damaged",
    "f.svs": "truncated or damaged",
    "g.svs": "truncated or damaged",
    "h.svs": "16-bit values",
    "i.zip/a.svs": "inside a zip file",
    "j.svs": "does not exist",
  })) {
    const [first, ...others] = await answersFor(
      [name, "whole.svs"].map((each) => ({ path: join(root, each) })),
      64,
    );
    assert.ok(first.problem.startsWith(join(root, name)) && first.problem.includes(fault), first.problem);
    assert.ok(others.length >= 16 && others.every(({ tile }) => tile), name);
  }
});

test("a slide has at least one tile's room, and at most the limit's", async () => {
  const path = saved(await svs(SMALL));
  assert.match(await refusal(() => tilesIn(path, { microns: 4 })), "smaller than one tile");
  const wide = saved(await svs({ width: 3000, height: 3000 }));
  assert.match(
    await refusal(() => tilesIn(wide, undefined, 4)),
    "562,500 tiles of 4 pixels at 0.5 µm a pixel, over the limit of 500,000",
  );
});

test("TRIDENT's and STAMP's files give the same features and tiles", async () => {
  const read = (name, tiling) => readFeatureFile(nodePlatform, { path: saved(fixture(name), name), tiling });
  const files = [await read("trident.h5"), await read("stamp.h5", { slideMicrons: 0.25 })];
  for (const { features, width, items, unit } of files) {
    assert.equal(
      [[...features], width, unit],
      [Array.from({ length: 12 }, (_, at) => at / 8 - 0.5), 4, "pixels"],
    );
    assert.equal(
      items.map(({ box }) => box),
      [square(0, 0, 512), square(512, 0, 512), square(99840, 70144, 512)],
    );
  }
  assert.equal(
    files.map(({ encoder }) => encoder),
    ["uni_v1", "ctranspath"],
  );
  const unscaled = await read("stamp.h5");
  assert.equal([unscaled.unit, unscaled.items[1].box], ["microns", square(128, 0, 128)]);
  for (const bytes of [fixture("stamp.h5").subarray(0, 2000), "not HDF5"])
    assert.match(
      await refusal(() => readFeatureFile(nodePlatform, { path: saved(bytes, "a.h5") })),
      /a\.h5 is truncated or damaged/,
    );
});

test.run();
