import { readFileSync } from "node:fs";
import { PNG } from "pngjs";
import sharp from "sharp";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { decodeImage } from "#dist/node/images/decode.js";
import { assertSamePicture, colourAt, pattern, pictureOf, png, readPng, refusal } from "../data/support.js";

const fixture = (name) => readFileSync(new URL(`../fixtures/pillow/${name}`, import.meta.url));
const encoder = (picture) => sharp(png(picture)).removeAlpha();
const FINE_JPEG = { quality: 100, chromaSubsampling: "4:4:4" };

const COLOURS = [
  [255, 0, 0],
  [0, 255, 0],
  [0, 0, 255],
  [255, 255, 255],
];
/** Four colours in blocks that JPEG keeps almost exactly. */
const quarters = pictureOf(32, 16, (x, y) => COLOURS[(x >> 4) + 2 * (y >> 3)]);
const greys = pictureOf(32, 16, (x) => Array(3).fill((x >> 3) * 85));

async function assertDecodes(bytes, expected, levels = 0) {
  assertSamePicture(await decodeImage(await bytes), expected, { levels });
}

/** A bottom-up BMP from the bytes that follow its first 40 of header. */
function bmp({ width, height, depth, compression = 0, headerSize = 40, colours = 0, tables = [], pixels }) {
  const start = Math.max(14 + headerSize, 54 + 4 * tables.length);
  const header = Buffer.alloc(start);
  header.write("BM");
  const fields = [start + pixels.length, 0, start, headerSize, width, height, (depth << 16) + 1, compression];
  [...fields, pixels.length, 0, 0, colours, 0, ...tables].forEach((value, at) =>
    header.writeInt32LE(value, 2 + 4 * at),
  );
  return Buffer.concat([header, Buffer.from(pixels)]);
}

const redThenWhite = pictureOf(2, 1, (x) => COLOURS[3 * x]);
const runLength = {
  width: 2,
  height: 1,
  depth: 8,
  compression: 1,
  colours: 2,
  tables: [0xff0000, 0xffffff],
  pixels: [1, 0, 1, 1, 0, 1],
};

test("PNG: palette, grey, interlaced and fewer than 8 bits", async () => {
  await assertDecodes(encoder(quarters).png({ palette: true, colours: 4 }).toBuffer(), quarters);
  await assertDecodes(encoder(greys).toColourspace("b-w").png().toBuffer(), greys);
  await assertDecodes(encoder(pattern(13, 9)).png({ progressive: true }).toBuffer(), pattern(13, 9));
  const twoTone = pictureOf(9, 3, (x) => Array(3).fill((x % 2) * 255));
  await assertDecodes(encoder(twoTone).png({ palette: true, colours: 2 }).toBuffer(), twoTone);
});

test("16 bits are scaled to the nearest level, in PNG and TIFF, grey and colour", async () => {
  const levels = [0, 200, 4095, 32896, 65280, 65535];
  const expected = pictureOf(6, 1, (x) => Array(3).fill([0, 1, 16, 128, 254, 255][x]));
  for (const [colorType, channels, space] of [
    [0, 1, "grey16"],
    [2, 3, "rgb16"],
  ]) {
    const data = Buffer.from(new Uint16Array(levels.flatMap((level) => Array(channels).fill(level))).buffer);
    const settings = { bitDepth: 16, colorType, inputColorType: colorType, inputHasAlpha: false };
    const deep = PNG.sync.write({ width: 6, height: 1, data }, settings);
    await assertDecodes(deep, expected);
    await assertDecodes(sharp(deep).toColourspace(space).tiff({ compression: "lzw" }).toBuffer(), expected);
  }
});

test("alpha is dropped and the stored colour kept", async () => {
  const seeThrough = png(pictureOf(3, 1, (x) => [200, 100, 50, [0, 128, 255][x]]));
  await assertDecodes(
    seeThrough,
    pictureOf(3, 1, () => [200, 100, 50]),
  );
});

test("BMP: 24 bits, run lengths, 16 bits at full range, and a long header with unused masks", async () => {
  const row = { width: 2, height: 1 };
  await assertDecodes(bmp({ ...row, depth: 24, pixels: [0, 0, 255, 255, 255, 255, 0, 0] }), redThenWhite);
  await assertDecodes(bmp(runLength), redThenWhite);
  await assertDecodes(bmp({ ...row, depth: 16, pixels: [0, 0x7c, 0xff, 0x7f] }), redThenWhite);
  const masks = { compression: 3, tables: [0xf800, 0x07e0, 0x001f] };
  await assertDecodes(bmp({ ...row, ...masks, depth: 16, pixels: [0, 0xf8, 0xff, 0xff] }), redThenWhite);
  await assertDecodes(
    bmp({ ...row, headerSize: 124, depth: 32, pixels: [0, 0, 255, 0, 255, 255, 255, 0] }),
    redThenWhite,
  );
});

test("a rare kind of BMP is refused by name", async () => {
  const refused = (changes) => refusal(() => decodeImage(bmp({ ...runLength, ...changes })));
  assert.match(await refused({ headerSize: 12 }), "an OS/2 BMP");
  assert.match(await refused({ compression: 4 }), "compression method 4");
  assert.match(await refused({ compression: 0, depth: 2 }), "2 bits a pixel");
});

test("JPEG: each EXIF orientation comes out upright", async () => {
  // Which stored quarter is shown at the top left, top right, bottom left and bottom right.
  const shown = ["0123", "1032", "3210", "2301", "0213", "2031", "3120", "1302"];
  for (const [index, order] of shown.entries()) {
    const orientation = index + 1;
    const [width, height] = orientation < 5 ? [32, 16] : [16, 32];
    const upright = pictureOf(
      width,
      height,
      (x, y) => COLOURS[order[Number(x >= width / 2) + 2 * Number(y >= height / 2)]],
    );
    await assertDecodes(
      encoder(quarters).withMetadata({ orientation }).jpeg(FINE_JPEG).toBuffer(),
      upright,
      2,
    );
  }
});

test("JPEG: progressive and grey", async () => {
  await assertDecodes(
    encoder(quarters)
      .jpeg({ ...FINE_JPEG, progressive: true })
      .toBuffer(),
    quarters,
    2,
  );
  await assertDecodes(encoder(greys).toColourspace("b-w").jpeg(FINE_JPEG).toBuffer(), greys, 1);
});

test("CMYK is read as Pillow reads it, or through its profile when it has one", async () => {
  await assertDecodes(fixture("cmyk.jpg"), readPng(fixture("cmyk.png")), 1);
  const skin = encoder(pictureOf(8, 8, () => [200, 150, 130]));
  const profiled = skin.withIccProfile("cmyk").toColourspace("cmyk").jpeg(FINE_JPEG).toBuffer();
  // What Pillow's ImageCms makes of that file. Without the profile it would be 206, 141, 125.
  await assertDecodes(
    profiled,
    pictureOf(8, 8, () => [203, 147, 121]),
    2,
  );
});

test("an RGB profile does not change the stored values", async () => {
  const tagged = await encoder(quarters).withIccProfile("p3").png().toBuffer();
  await assertDecodes(tagged, readPng(tagged));
});

test("a JPEG with padding between its segments, or data after its end, is whole", async () => {
  const whole = await encoder(quarters).jpeg(FINE_JPEG).toBuffer();
  const scan = whole.indexOf(Buffer.from([0xff, 0xda]));
  await assertDecodes(
    Buffer.concat([whole.subarray(0, scan), Buffer.alloc(3), whole.subarray(scan)]),
    quarters,
    2,
  );
  await assertDecodes(Buffer.concat([whole, Buffer.from("camera notes")]), quarters, 2);
});

test("a JPEG's harmless oddities change no pixel, and do not hide that half of it is missing", async () => {
  for (const chromaSubsampling of ["4:2:0", "4:4:4"]) {
    const whole = await encoder(pattern(70, 50)).jpeg({ chromaSubsampling }).toBuffer();
    const oddHeader = Buffer.from(whole);
    const scan = whole.indexOf(Buffer.of(0xff, 0xda));
    oddHeader[scan + whole.readUInt16BE(scan + 2)] = 0;
    const padded = Buffer.concat([oddHeader.subarray(0, -2), Buffer.alloc(40, 7), whole.subarray(-2)]);
    for (const odd of [oddHeader, padded]) {
      await assertDecodes(odd, await decodeImage(whole));
      const half = Buffer.concat([odd.subarray(0, odd.length / 2), whole.subarray(-2)]);
      assert.match(await refusal(() => decodeImage(half)), "truncated or damaged");
    }
  }
});

test("padding before a JPEG's restart markers changes no pixel", async () => {
  const whole = fixture("restarts.jpg");
  const text = whole.toString("latin1").replace(/\xff[\xd0-\xd7]/g, (marker) => "\x07".repeat(20) + marker);
  assert.ok(text.length > whole.length);
  await assertDecodes(Buffer.from(text, "latin1"), await decodeImage(whole));
});

test("a TIFF in Lab colour or with extra channels is refused by name", async () => {
  const tiff = { compression: "none" };
  const lab = await encoder(quarters).toColourspace("lab").tiff(tiff).toBuffer();
  assert.match(await refusal(() => decodeImage(lab)), "Lab colour");
  const five = await sharp(png(quarters))
    .joinChannel(Buffer.alloc(32 * 16), { raw: { width: 32, height: 16, channels: 1 } })
    .tiff(tiff)
    .toBuffer();
  assert.match(await refusal(() => decodeImage(five)), "2 extra channels");
});

test("TIFF and WebP, upright", async () => {
  const picture = pattern(13, 9);
  await assertDecodes(encoder(picture).tiff({ compression: "lzw" }).toBuffer(), picture);
  await assertDecodes(encoder(picture).webp({ lossless: true }).toBuffer(), picture);
  const upsideDown = pictureOf(13, 9, (x, y) => colourAt(picture, 12 - x, 8 - y));
  const turned = () => encoder(upsideDown).withMetadata({ orientation: 3 });
  await assertDecodes(turned().tiff({ compression: "none" }).toBuffer(), picture);
  await assertDecodes(turned().webp({ lossless: true }).toBuffer(), picture);
});

test("a pyramid is its largest page, and a series is refused", async () => {
  const picture = pattern(64, 64);
  const pyramid = { pyramid: true, tile: true, tileWidth: 16, tileHeight: 16, compression: "lzw" };
  await assertDecodes(encoder(picture).tiff(pyramid).toBuffer(), picture);
  const series = await sharp([png(quarters), png(greys)], { join: { animated: true } })
    .tiff()
    .toBuffer();
  assert.match(await refusal(() => decodeImage(series)), "a series of 2 pages");
});

test("a truncated file is refused, never padded", async () => {
  const picture = pattern(64, 64);
  const wholes = await Promise.all([
    png(picture),
    bmp({ width: 64, height: 64, depth: 32, pixels: picture.pixels }),
    bmp({ ...runLength, height: 40, pixels: Array(40).fill([1, 0, 1, 1, 0, 0]).flat() }),
    encoder(picture).jpeg({ progressive: true }).toBuffer(),
    ...["jpeg", "tiff", "webp", "gif"].map((format) => encoder(picture).toFormat(format).toBuffer()),
  ]);
  for (const whole of wholes) {
    for (const share of [0.1, 0.6, 0.95]) {
      assert.match(
        await refusal(() => decodeImage(whole.subarray(0, whole.length * share))),
        "truncated or damaged",
      );
    }
  }
  for (const progressive of [false, true]) {
    const jpeg = await encoder(picture).jpeg({ progressive }).toBuffer();
    for (const end of [jpeg.length * 0.7, -6]) {
      const closedEarly = Buffer.concat([jpeg.subarray(0, end), jpeg.subarray(-2)]);
      assert.match(await refusal(() => decodeImage(closedEarly)), "truncated or damaged");
    }
  }
});

test("an empty file, a text file and a drawing are refused", async () => {
  const refused = (text) => refusal(() => decodeImage(Buffer.from(text)));
  assert.match(await refused(""), "is empty");
  assert.match(await refused("BMI,age\n22.5,61\n24.0,58\n"), "is not a PNG, JPEG");
  assert.match(await refused('<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>'), "SVG format");
});

test("a phone's HEIC photo and an AVIF are refused by name, whole or not", async () => {
  const avif = await encoder(quarters).avif({ effort: 0 }).toBuffer();
  assert.match(await refusal(() => decodeImage(avif)), "a photo in the AVIF format");
  for (const brands of ["heic\0\0\0\0mif1heic", "mif1\0\0\0\0mif1heix"])
    assert.match(await refusal(() => decodeImage(Buffer.from(`\0\0\0\x18ftyp${brands}`))), "HEIC");
});

test("a header that claims too many pixels is refused", async () => {
  const jpeg = await encoder(quarters).jpeg().toBuffer();
  const frame = jpeg.indexOf(Buffer.from([0xff, 0xc0]));
  jpeg.writeUInt16BE(30_000, frame + 5);
  jpeg.writeUInt16BE(40_000, frame + 7);
  for (const bytes of [jpeg, bmp({ ...runLength, width: 40_000, height: -30_000 })]) {
    assert.match(
      await refusal(() => decodeImage(bytes)),
      "claims 40000×30000 pixels, over the limit of 100 megapixels",
    );
  }
});

test.run();
