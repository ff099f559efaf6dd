// The page's decoders, in Chromium, against the command line's.
import { readFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import { PNG } from "pngjs";
import sharp from "sharp";
import * as assert from "uvu/assert";
import { decodeImage } from "#dist/node/images/decode.js";
import { assertSamePicture, pattern, pictureOf, png } from "../../data/support.js";
import { FIXTURES } from "../../support/command.js";
import { browserSuite, decoderIn } from "./chromium.js";

const test = browserSuite("decoding");
const picture = pattern(37, 22);
const encoder = () => sharp(png(picture)).removeAlpha();
const seeThrough = png(pictureOf(9, 4, (x, y) => [200, 25 * x, 50 * y, 31 * x]));

function deepPng(colorType, channels) {
  const levels = Uint16Array.from({ length: 37 * 22 * channels }, (_, at) => at * 7919);
  const settings = { bitDepth: 16, colorType, inputColorType: colorType, inputHasAlpha: false };
  return PNG.sync.write({ width: 37, height: 22, data: Buffer.from(levels.buffer) }, settings);
}

/** An RGB file that marks the colour of its first pixel as transparent. */
function colourKeyed() {
  const plain = PNG.sync.write({ ...picture, data: Buffer.from(picture.pixels) }, { colorType: 2 });
  const [red, green, blue] = picture.pixels;
  const chunk = Buffer.from([0, 0, 0, 6, ...Buffer.from("tRNS"), 0, red, 0, green, 0, blue, 0, 0, 0, 0]);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, 14)), 14);
  return Buffer.concat([plain.subarray(0, 33), chunk, plain.subarray(33)]);
}

async function assertAgree(decode, files, levels = 0) {
  for (const [name, file] of Object.entries(files)) {
    const bytes = file.toBuffer ? await file.toBuffer() : file;
    const { problem, ...decoded } = await decode(bytes);
    assert.is(problem, undefined, `${name} ${problem}`);
    assertSamePicture(decoded, await decodeImage(bytes), { name, levels });
  }
}

test("lossless files give the command line's pixels exactly", async (context) => {
  const bmp = "Qk0+AAAAAAAAADYAAAAoAAAAAgAAAAEAAAABABgAAAAAAAgAAAAAAAAAAAAAAAAAAAAAAAAAAAD/////AAA=";
  await assertAgree(await decoderIn(context), {
    alpha: seeThrough,
    "a transparent colour": colourKeyed(),
    palette: encoder().png({ palette: true, colours: 4 }),
    interlaced: encoder().png({ progressive: true }),
    profile: encoder().withIccProfile("p3").png(),
    "data after the end": Buffer.concat([png(picture), Buffer.from("notes")]),
    "16-bit grey": deepPng(0, 1),
    "16-bit colour": deepPng(2, 3),
    BMP: Buffer.from(bmp, "base64"),
    "LZW TIFF": encoder().tiff({ compression: "lzw" }),
    "grey TIFF": encoder().toColourspace("b-w").tiff({ compression: "deflate" }),
    "TIFF with alpha": sharp(seeThrough).tiff({ compression: "packbits" }),
    "16-bit TIFF": sharp(deepPng(2, 3)).toColourspace("rgb16").tiff({ compression: "lzw" }),
    pyramid: encoder().tiff({ pyramid: true, tile: true, tileWidth: 16, tileHeight: 16, compression: "lzw" }),
    WebP: encoder().withIccProfile("p3").webp({ lossless: true }),
  });
});

test("JPEG and lossy WebP files are within a level", async (context) => {
  const files = {
    baseline: encoder().jpeg(),
    progressive: encoder().jpeg({ progressive: true }),
    restarts: readFileSync(`${FIXTURES}/pillow/restarts.jpg`),
    grey: encoder().toColourspace("b-w").jpeg(),
    profile: encoder().withIccProfile("p3").jpeg(),
    CMYK: readFileSync(`${FIXTURES}/pillow/cmyk.jpg`),
    WebP: encoder().webp(),
  };
  await assertAgree(await decoderIn(context), files, 1);
});

test("every EXIF orientation comes out upright, in every format", async (context) => {
  const decode = await decoderIn(context);
  for (let orientation = 1; orientation <= 8; orientation++) {
    const turned = () => encoder().withMetadata({ orientation });
    await assertAgree(decode, { [`JPEG ${orientation}`]: turned().jpeg() }, 1);
    await assertAgree(decode, {
      [`PNG ${orientation}`]: turned().png(),
      [`TIFF ${orientation}`]: turned().tiff({ compression: "none" }),
      [`WebP ${orientation}`]: turned().webp({ lossless: true }),
    });
  }
});

test("what cannot be read as the command line reads it is refused by name", async (context) => {
  const decode = await decoderIn(context);
  const huge = await encoder().jpeg().toBuffer();
  huge.writeUInt32BE(0x7530_9c40, huge.indexOf(Buffer.from([0xff, 0xc0])) + 5);
  const frames = () =>
    sharp([png(picture), png(pictureOf(37, 22, () => [0, 0, 0]))], { join: { animated: true } });
  const refusals = [
    [Buffer.alloc(0), "is empty"],
    [Buffer.from("BMI,age\n22.5,61\n24.0,58\n"), "is not a PNG, JPEG"],
    [huge, "claims 40000×30000 pixels"],
    [frames().tiff({ compression: "lzw" }), "a series of 2 pages"],
    [frames().webp(), "a series of frames"],
    [readFileSync(`${FIXTURES}/dicom/ybr.dcm`), "a DICOM file, which only the command line reads"],
    [encoder().gif(), "a GIF, which only the command line reads"],
    [encoder().tiff({ compression: "jpeg" }), "a TIFF with JPEG"],
    [sharp(seeThrough).webp(), "a WebP with transparent pixels"],
    [encoder().withIccProfile("cmyk").toColourspace("cmyk").jpeg(), "a CMYK JPEG with a colour profile"],
  ];
  for (const whole of [
    encoder().png(),
    encoder().jpeg(),
    encoder().webp(),
    encoder().tiff({ compression: "lzw" }),
  ]) {
    const bytes = await whole.toBuffer();
    for (const share of [0.1, 0.6, 0.95])
      refusals.push([bytes.subarray(0, bytes.length * share), "truncated or damaged"]);
  }
  for (const progressive of [false, true]) {
    const bytes = await encoder().jpeg({ progressive, quality: 100 }).toBuffer();
    refusals.push([Buffer.concat([bytes.subarray(0, -200), bytes.subarray(-2)]), "truncated or damaged"]);
  }
  for (const [file, reason] of refusals) {
    const { problem = "it was read" } = await decode(file.toBuffer ? await file.toBuffer() : file);
    assert.match(problem, reason, `"${problem}" lacks "${reason}"`);
  }
});

test.run();
