// OpenSlide is the only reader of some formats, and the oracle for those that lumengrad reads itself.
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { tilesOf } from "#dist/data/slides/tiles.js";
import { imagesIn } from "#dist/data/sources/files.js";
import { installOpenSlide, openSlideLibraries } from "#dist/node/drivers/openslide.js";
import { openWithOpenSlide } from "#dist/node/images/slides/openslide.js";
import { nodePlatform } from "#dist/node/platform.js";
import { assertSamePicture, colourAt, folderWith, pictureOf, refusal } from "../data/support.js";
import {
  answersFor,
  GLASS,
  jpeg2000Slide,
  jpegOf,
  PINK,
  PURPLE,
  svs,
  tiff,
  viewing,
} from "../slides/support.js";
import { dicom, SYNTAX, words } from "../support/dicom.js";
import { failureOf } from "../support/expect.js";

const saved = (name, bytes) => join(folderWith({ [name]: bytes }), name);
/** 128 × 128 pixels of glass, with tissue in the quarter at the bottom right. */
const corner = (colour, side = 128) =>
  pictureOf(side, side, (x, y) => (Math.min(x, y) >= side / 2 ? colour : GLASS));
const CORNER = { x: 64, y: 64, width: 64, height: 64 };

async function expectCorner(path, colour) {
  const [{ tile, pictures, slide }, ...others] = await answersFor([{ path }], 64);
  assert.equal([tile, others, slide.microns], [CORNER, [], 0.5]);
  assertSamePicture(
    { width: 1, height: 1, pixels: colourAt(pictures[0], 32, 32) },
    { width: 1, height: 1, pixels: colour },
    { levels: 2 },
  );
}

test.before(() => installOpenSlide(console.error));

test("a download that is not the makers' is not installed", async () => {
  const folder = folderWith({});
  const fake = `#!${process.execPath}
    const at = process.argv.indexOf("--dest");
    if (at > 0) require("node:fs").writeFileSync(process.argv[at + 1] + "/openslide_bin.whl", "another");`;
  writeFileSync(join(folder, "python3"), fake, { mode: 0o755 });
  const real = process.env;
  process.env = { PATH: folder, XDG_CACHE_HOME: folder };
  try {
    assert.match(
      await failureOf(() => installOpenSlide(() => {})),
      "is not the file that OpenSlide's makers published",
    );
    const [library] = openSlideLibraries();
    assert.equal([existsSync(library), readdirSync(join(library, ".."))], [false, []]);
  } finally {
    process.env = real;
  }
});

test("JPEG and JPEG 2000 slides are within 2 levels of OpenSlide's", async () => {
  const marks = [
    { x: 5, y: 3, width: 50, height: 41, colour: (x, y) => [255 - 3 * x, 5 * y, (x * y) % 256] },
  ];
  for (const [name, bytes] of [
    ["JPEG", await svs({ width: 64, height: 64, tile: 32, jpeg: true, marks })],
    ["33005", jpeg2000Slide("rgb.j2k", 33005)],
    ["33003", jpeg2000Slide("ycbcr.j2k", 33003)],
    ["33003, subsampled", jpeg2000Slide("ycbcr-422.j2k", 33003)],
  ]) {
    const [path, box] = [saved("a.svs", bytes), { x: 7, y: 9, width: 50, height: 50 }];
    const oracle = await openWithOpenSlide(path);
    const [{ pictures }] = await answersFor([{ path, box }]);
    assertSamePicture(pictures[0], await oracle.read(oracle.levels[0], box), { levels: 2, name });
    oracle.close();
  }
});

test("an NDPI slide is read at the plane that was focused on, and says so", async () => {
  const plane = async (depth, colour) => ({
    tags: {
      ...{
        256: 128,
        257: 128,
        259: 7,
        262: 6,
        282: { rational: [20_000, 1] },
        283: { rational: [20_000, 1] },
        296: 3,
      },
      ...{ 65420: 1, 65421: { float: 20 }, 65424: { signed: depth } },
    },
    strip: await jpegOf(corner(colour)),
  });
  const planes = await Promise.all([plane(-1000, PINK), plane(0, PURPLE), plane(1000, PINK)]);
  const path = saved("a.ndpi", tiff(planes, { ndpi: true }));
  await expectCorner(path, PURPLE);
  assert.equal((await tilesOf(nodePlatform, { path }, viewing(64))).notes, [
    `Read focal plane 2 of 3 of ${path}.`,
  ]);
  assert.match(
    await refusal(() => tilesOf(nodePlatform, { path: saved("b.ndpi", "x") }, viewing(64))),
    /b\.ndpi is truncated or damaged/,
  );
});

test("an MRXS slide is read from its folder of data", async () => {
  const jpeg = await jpegOf(corner(PURPLE));
  const numbers = (...values) => Buffer.from(Int32Array.from(values).buffer);
  // The index has a version and an id, and then pointers that lead to one page with one image in it.
  const index = Buffer.concat([
    Buffer.from("01.02abc"),
    numbers(16, 0, 20, 0, 28, 1, 0, 0, 0, jpeg.length, 0),
  ]);
  const settings = `[GENERAL]
    SLIDE_VERSION=1.9\nSLIDE_ID=abc\nIMAGENUMBER_X=1\nIMAGENUMBER_Y=1\nOBJECTIVE_MAGNIFICATION=20
    [HIERARCHICAL]
    INDEXFILE=Index.dat\nHIER_COUNT=1\nNONHIER_COUNT=1\nHIER_0_NAME=Slide zoom level\nHIER_0_COUNT=1\nHIER_0_VAL_0_SECTION=LEVEL_0
    NONHIER_0_NAME=Scan data layer\nNONHIER_0_COUNT=1\nNONHIER_0_VAL_0=None
    [DATAFILE]
    FILE_COUNT=1\nFILE_0=Data0000.dat
    [LEVEL_0]
    IMAGE_CONCAT_FACTOR=0\nOVERLAP_X=0\nOVERLAP_Y=0\nMICROMETER_PER_PIXEL_X=0.5\nMICROMETER_PER_PIXEL_Y=0.5
    IMAGE_FILL_COLOR_BGR=16777215\nDIGITIZER_WIDTH=128\nDIGITIZER_HEIGHT=128\nIMAGE_FORMAT=JPEG\n`.replace(
    /^ +/gm,
    "",
  );
  const root = folderWith({
    "a.mrxs": jpeg,
    "a/Slidedat.ini": settings,
    "a/Index.dat": index,
    "a/Data0000.dat": jpeg,
  });
  assert.equal(await imagesIn(nodePlatform.files, root), [join(root, "a.mrxs")]);
  await expectCorner(join(root, "a.mrxs"), PURPLE);
});

test("the files of a DICOM slide are one slide, and its label is not read", async () => {
  const WHOLE_SLIDE = "1.2.840.10008.5.1.4.1.1.77.1.6";
  const long = (value) => Buffer.from(Uint32Array.of(value).buffer);
  const instance = async (number, type, picture, spacing) =>
    dicom({
      syntax: `${SYNTAX}.4.50`,
      meta: { 0x00020002: ["UI", WHOLE_SLIDE], 0x00020003: ["UI", `1.2.3.${number}`] },
      fragments: [await jpegOf(picture)],
      width: picture.width,
      height: picture.height,
      tags: {
        0x00080008: ["CS", `ORIGINAL\\PRIMARY\\${type}\\NONE`],
        0x00080016: ["UI", WHOLE_SLIDE],
        0x00080018: ["UI", `1.2.3.${number}`],
        0x0020000e: ["UI", "1.2.34"],
        0x00209311: ["CS", "TILED_FULL"],
        0x00280002: ["US", words(3)],
        0x00280004: ["CS", "YBR_FULL_422"],
        0x00280006: ["US", words(0)],
        0x00280008: ["IS", "1 "],
        ...{
          0x00280100: ["US", words(8)],
          0x00280101: ["US", words(8)],
          0x00280102: ["US", words(7)],
          0x00280103: ["US", words(0)],
        },
        ...{ 0x00480006: ["UL", long(picture.width)], 0x00480007: ["UL", long(picture.height)] },
        0x52009229: ["SQ", [{ 0x00289110: ["SQ", [{ 0x00280030: ["DS", `${spacing}\\${spacing} `] }]] }]],
      },
    });
  const root = folderWith({
    "1.dcm": await instance(1, "LABEL", corner(PINK), 0.1),
    "2.dcm": await instance(2, "VOLUME", corner(PURPLE), 0.0005),
    "3.dcm": await instance(3, "VOLUME", corner(PURPLE, 32), 0.002),
  });
  assert.equal(await imagesIn(nodePlatform.files, root), [join(root, "1.dcm")]);
  await expectCorner(join(root, "1.dcm"), PURPLE);
});

test.run();
