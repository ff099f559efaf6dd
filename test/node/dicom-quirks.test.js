// DICOM files as scanners and converters really write them.
import { join } from "node:path";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { frameHeaderOf, segmentsOf } from "#dist/data/images/jpeg-segments.js";
import { decodeFile, decodeImage } from "#dist/node/images/decode.js";
import { losslessValues } from "#dist/node/images/dicom/lossless-jpeg.js";
import { folderWith, refusal } from "../data/support.js";
import { dicom, losslessJpeg, SYNTAX, words } from "../support/dicom.js";

const values = [0, 200, 800, 1000];
const SHOWN = [0, 51, 204, 255];
const SIGNED = { 0x00280103: ["US", words(1)] };
const windowOf = (centre, width) => ({ 0x00281050: ["DS", `${centre}`], 0x00281051: ["DS", `${width}`] });
const tableOf = (first, bits, entries) => ({
  0x00283010: [
    "SQ",
    [{ 0x00283002: ["US", words(entries.length, first, bits)], 0x00283006: ["OW", words(entries)] }],
  ],
});

async function greysOf(bytes) {
  return [...(await decodeImage(bytes)).pixels.filter((_, at) => at % 4 === 0)];
}

async function assertShown(file, expected = SHOWN) {
  assert.equal(await greysOf(dicom({ values, ...file })), expected, JSON.stringify(file).slice(0, 200));
}

async function framesOf(bytes) {
  const frames = [];
  for await (const { frame, time, picture } of decodeFile({ path: join(folderWith({ a: bytes }), "a") }))
    frames.push([frame, time, picture.pixels[4]]);
  return frames;
}

test("lossless JPEG gives back its values, in every form and wherever its last code ends", () => {
  const forms = fc.record({
    width: fc.integer({ min: 1, max: 6 }),
    channels: fc.constantFrom(1, 3),
    bits: fc.constantFrom(8, 12, 16),
    predictor: fc.integer({ min: 1, max: 7 }),
    restartRows: fc.constantFrom(undefined, 1, 2),
    planar: fc.boolean(),
    shift: fc.constantFrom(0, 2),
  });
  const noise = fc.array(fc.oneof(fc.nat(65535), fc.constantFrom(0, 32768)), {
    minLength: 90,
    maxLength: 90,
  });
  const roundTrip = fc.property(forms, noise, (form, all) => {
    const { width, channels, bits, shift } = form;
    const stored = all.slice(0, 5 * width * channels).map((value) => ((value % 2 ** bits) >> shift) << shift);
    const segments = segmentsOf(losslessJpeg(stored, form));
    assert.equal([...losslessValues(segments, frameHeaderOf(segments))], stored);
    segments.at(-1).data = segments.at(-1).data.subarray(0, -2);
    assert.throws(() => losslessValues(segments, frameHeaderOf(segments)), /truncated or damaged/);
  });
  fc.assert(roundTrip, { numRuns: 400, seed: 1 });
});

test("frames may be split into fragments, with no table of offsets", async () => {
  const fragments = [200, 800].flatMap((middle) => {
    const jpeg = losslessJpeg([0, middle, 1000], { width: 3, bits: 12 });
    return [jpeg.subarray(0, 20), jpeg.subarray(20)];
  });
  const file = (frames) =>
    dicom({ fragments, width: 3, syntax: `${SYNTAX}.4.70`, tags: { 0x00280008: ["IS", frames] } });
  assert.equal(await framesOf(file("2")), [
    [1, undefined, 51],
    [2, undefined, 204],
  ]);
  assert.match(await refusal(() => framesOf(file("3"))), "some of its frames are missing");
});

test("elements of any kind are passed over, however they are nested and measured", async () => {
  const rare = Object.fromEntries(
    ["OV", "SV", "UV", "UC", "UR", "ZZ"].map((vr, at) => [0x00091000 + at, [vr, Buffer.alloc(16, 0xfe)]]),
  );
  const icon = { 0x00280010: ["US", words(9)], 0x7fe00010: ["OB", [Buffer.alloc(0), Buffer.from("icon")]] };
  const tags = {
    ...rare,
    0x00111000: ["SQ", [rare, {}]],
    0x00111001: ["UN", [rare]],
    0x00880200: ["SQ", [icon]],
  };
  for (const implicit of [false, true])
    for (const open of [false, true]) await assertShown({ tags, implicit, open });
});

test("a file needs no preamble or header, may misstate its encoding, and may be padded", async () => {
  for (const implicit of [false, true]) {
    for (const opening of ["mark", "meta", "bare"]) await assertShown({ implicit, opening });
    await assertShown({ implicit, syntax: implicit ? `${SYNTAX}.1` : SYNTAX });
    for (const padding of [Buffer.alloc(1), Buffer.alloc(510), Buffer.alloc(37, 0xff)])
      assert.equal(await greysOf(Buffer.concat([dicom({ values, implicit }), padding])), SHOWN);
  }
});

test("a table's white is what its entries show, when its stated bits cannot be right", async () => {
  for (const [used, stated] of [
    [8, 16],
    [12, 16],
    [15, 16],
    [16, 8],
    [16, 12],
    [12, 12],
  ]) {
    const entries = SHOWN.map((level) => Math.round((level / 255) * (2 ** used - 1)));
    await assertShown({ values: [5, 6, 7, 8], tags: tableOf(5, stated, entries) });
  }
  await assertShown({ values: [0, 1], tags: tableOf(0, 16, [0, 102 * 257]) }, [0, 102]);
});

test("a table starts below zero where the rescale leads there", async () => {
  const tags = { 0x00281052: ["DS", "-1024"], ...tableOf(-1024, 8, [255, 51, 204, 0]) };
  await assertShown({ values: [0, 1, 2, 3], tags, implicit: true }, [255, 51, 204, 0]);
});

test("an empty table gives way to the window", async () => {
  for (const items of [[], [{}], [{ 0x00283002: ["US", ""], 0x00283006: ["OW", ""] }]]) {
    const tags = { 0x00283000: ["SQ", items], 0x00283010: ["SQ", items], ...windowOf("500,5", 2001) };
    await assertShown({ tags }, [64, 89, 166, 191]);
  }
});

test("an inverse shape inverts, and with MONOCHROME1 only once", async () => {
  const [shape, colours] = [{ 0x20500020: ["CS", "INVERSE"] }, { 0x00280004: ["CS", "MONOCHROME1"] }];
  for (const tags of [shape, colours, { ...shape, ...colours }])
    await assertShown({ tags }, [255, 204, 51, 0]);
});

test("padding is left out of the range", async () => {
  const padding = { ...SIGNED, 0x00280120: ["SS", words(-2000)] };
  await assertShown({ values: [-2000, ...values], tags: padding }, [0, ...SHOWN]);
  const range = { ...padding, 0x00280121: ["SS", words(-3000)] };
  await assertShown({ values: [-2500, ...values], tags: range, implicit: true }, [0, ...SHOWN]);
  await assertShown({ values: [-2000, 7], tags: padding }, [0, 255]);
});

test("a window or table that would hide everything is passed over", async () => {
  const sigmoid = { ...windowOf(-600, 100), 0x00281056: ["CS", "SIGMOID"] };
  for (const tags of [windowOf(-600, 400), windowOf(9000, 400), sigmoid, tableOf(5000, 8, [0, 255])])
    await assertShown({ tags });
  const padded = { ...SIGNED, 0x00280120: ["SS", words(-2000)], ...windowOf(-600, 400) };
  await assertShown({ values: [-2000, ...values], tags: padded }, [0, ...SHOWN]);
});

test("values may lie at the top of each word, or only be said to", async () => {
  const tags = { 0x00280101: ["US", words(12)], 0x00280102: ["US", words(15)] };
  await assertShown({ values: values.map((value) => value << 4), tags });
  await assertShown({ tags });
});

test("a film with uneven gaps gives the frame on screen at each second, with its time", async () => {
  const gaps = [0, 100, 100, 700, 300, 2100, 700];
  const tags = { 0x00181065: ["DS", gaps.join("\\")], 0x00280008: ["IS", "7"] };
  const film = dicom({ values: gaps.flatMap((_, at) => [0, at, 255]), width: 3, tags });
  assert.equal(await framesOf(film), [
    [1, 0, 0],
    [4, 0.9, 3],
    [5, 1.2, 4],
    [7, 4, 6],
  ]);
});

test.run();
