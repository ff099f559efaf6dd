import { existsSync } from "node:fs";
import fc from "fast-check";
import { unzipSync, zipSync } from "fflate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { product } from "#dist/autograd/tensor.js";
import { InputError } from "#dist/errors.js";
import { decodeBareModel } from "#dist/models/io/bare/model.js";
import { listTensors } from "#dist/models/io/listing.js";
import { loadTensors, openBytes } from "#dist/models/io/open-file.js";
import { bytesOf, expected, pickledTensor, pickledText, zipAround } from "./checkpoints.js";
import { assertRefused } from "./fixtures.js";

const FORMATS = ["zip-2.pt", "zip-5.pt", "zip-wide.pt", "older-2.pt", "older-5.pt"];
const SEEDED = { seed: 1, numRuns: 400 };

/** It also requires that nothing is read outside the file. */
function opened(bytes) {
  const file = openBytes("x.pt", bytes);
  const read = (start, end) => {
    assert.ok(
      start >= 0 && start <= end && end <= bytes.length,
      `read ${start} to ${end} of ${bytes.length}`,
    );
    return file.read(start, end);
  };
  return { ...file, read };
}

async function load(bytes) {
  const tensors = await listTensors(opened(bytes));
  tensors.delete("flags");
  return loadTensors(tensors, "x.pt");
}

function unlessRefused(promise) {
  return promise.catch((error) => assert.instance(error, InputError, error.stack));
}

for (const name of FORMATS) {
  test(`${name} gives PyTorch's values for each type and view, and calls nothing that it names`, async () => {
    const weights = [...(await load(bytesOf(name)))].map(([key, { shape, values }]) => [
      key,
      { shape, values: [...values] },
    ]);
    assert.equal(Object.fromEntries(weights), expected.tensors);
    assert.ok(bytesOf(name).includes("mkdir"));
    assert.not.ok(existsSync("obeyed"));
  });

  test(`${name} is refused wherever it is cut`, async () => {
    const bytes = bytesOf(name);
    for (let length = bytes.length - 1; length >= 0; length -= 13)
      await assertRefused(() => listTensors(opened(bytes.subarray(0, length))), "x.pt");
  });
}

test("any strided view has the values that its indices point to", () => {
  const stored = Float32Array.from({ length: 128 }, (_, at) => at);
  const axes = fc.array(fc.tuple(fc.integer({ min: 1, max: 4 }), fc.nat(9)), { maxLength: 4 });
  const property = fc.asyncProperty(axes, fc.nat(19), async (axes, offset) => {
    const [shape, strides] = [0, 1].map((part) => axes.map((axis) => axis[part]));
    const file = zipAround(pickledTensor({ shape, strides, offset }), { 0: new Uint8Array(stored.buffer) });
    const places = axes.reduce(
      (starts, [size, stride]) =>
        starts.flatMap((start) => Array.from({ length: size }, (_, at) => start + at * stride)),
      [offset],
    );
    assert.equal([...(await load(file)).get("").values], places);
  });
  return fc.assert(property, SEEDED);
});

const changes = fc.array(fc.tuple(fc.nat(2 ** 20), fc.nat(255)), { minLength: 1, maxLength: 4 });
function changed(bytes, edits) {
  const copy = Uint8Array.from(bytes);
  for (const [at, value] of edits) copy[at % copy.length] = value;
  return copy;
}

test("a file with wrong bytes gives whole tensors, or is refused", () => {
  const property = fc.asyncProperty(
    fc.constantFrom(...FORMATS.map(bytesOf)),
    changes,
    async (bytes, edits) => {
      const weights = await unlessRefused(load(changed(bytes, edits)));
      for (const { shape, values } of weights?.values() ?? []) assert.is(values.length, product(shape));
    },
  );
  return fc.assert(property, { ...SEEDED, numRuns: 1500 });
});

test("a checkpoint with wrong bytes gives a model, or is refused", () => {
  const files = ["dinov2-registers.pth", "lightning.ckpt", "timm.safetensors"].map(bytesOf);
  const property = fc.asyncProperty(fc.constantFrom(...files), changes, async (bytes, edits) => {
    await unlessRefused(decodeBareModel(opened(changed(bytes, edits)), { heads: 2 }));
  });
  return fc.assert(property, { ...SEEDED, numRuns: 150 });
});

test("any sequence of opcodes is read or refused", () => {
  const opcodes = fc.constantFrom(
    ...[
      "(",
      "0",
      "1",
      "N",
      "K\x02",
      ")",
      "]",
      "}",
      "\x85",
      "\x86",
      "t",
      "a",
      "e",
      "s",
      "u",
      "q\x00",
      "h\x00",
      "R",
      "\x81",
      "b",
      "Q",
      "o",
      "\x93",
      "\x94",
    ],
    ...[
      "ccollections\nOrderedDict\n",
      "ctorch._utils\n_rebuild_parameter\n",
      "ctorch._utils\n_rebuild_tensor\n",
    ],
    ...[pickledText("_modules"), pickledTensor({ shape: [1], strides: [1] })],
  );
  const property = fc.asyncProperty(fc.array(opcodes, { maxLength: 30 }), async (program) => {
    await unlessRefused(load(zipAround(program.join(""), { 0: new Uint8Array(4) })));
  });
  return fc.assert(property, { ...SEEDED, numRuns: 2000 });
});

test("Python 2's strings and its OrderedDict are read", async () => {
  const pickle = `ccollections\nOrderedDict\n]](U\x01w${pickledTensor({ shape: [1], strides: [1] })}ea\x85R`;
  const weights = await load(zipAround(pickle, { 0: new Uint8Array(Float32Array.of(3).buffer) }));
  assert.equal([...weights.get("w").values], [3]);
});

test("a subclass of Tensor is read as a tensor, unless it is made in another way", async () => {
  const [maker, args] = pickledTensor({ shape: [1], strides: [1] }).split(/(?<=_v2\n)/);
  const subclass = (name, maker) =>
    `${pickledText(name)}ctorch._tensor\n_rebuild_from_type_v2\n(${maker}clab\nWeight\n${args.slice(0, -1)}}tRs`;
  const pickle = `}${subclass("plain", maker)}${subclass("other", "clab\nmake\n")}`;
  assert.equal([...(await load(zipAround(pickle, { 0: new Uint8Array(4) }))).keys()], ["plain"]);
});

const withStorage = (view) =>
  zipAround(`}${pickledText("w")}${pickledTensor(view)}s`, { 0: new Uint8Array(16) });
const rezipped = (more, level = 0) => zipSync({ ...unzipSync(bytesOf("zip-2.pt")), ...more }, { level });
const refusals = [
  ["a view past its storage", withStorage({ shape: [3], strides: [2] }), "w runs past the end"],
  ["a negative stride", withStorage({ shape: [2], strides: [-1], offset: 1 }), "not described as a tensor"],
  [
    "one value repeated without end",
    withStorage({ shape: [2 ** 30, 2 ** 30], strides: [0, 0] }),
    "limit of 2048 MiB",
  ],
  ["quantised weights", withStorage({ shape: [4], strides: [1], type: "Char" }), "w is of the type I8"],
  ["deep nesting", zipAround(`]${"\x85".repeat(100_000)}`), "nested more than 64 deep"],
  ["a list that holds itself", zipAround("]q\x00h\x00a"), "nested more than 64 deep"],
  ["a list that doubles 60 times", zipAround(`]${"q\x00h\x00\x86".repeat(60)}`), "more than 2000000 items"],
  ["an endless pickle", zipAround("N0".repeat(1_000_001)), "more than 2000000 steps"],
  ["a string longer than the file", zipAround("X\xff\xff\xff\xff"), "ends inside its pickle"],
  ["TorchScript", rezipped({ "archive/constants.pkl": new Uint8Array() }), "TorchScript"],
  ["a big-endian file", rezipped({ "archive/byteorder": Buffer.from("big") }), "big-endian"],
  ["a file that was zipped again", rezipped({}, 6), "is compressed"],
  ["another zip", zipSync({ "weights.pth": new Uint8Array(4) }), "Unpack it first"],
  ["Git's pointer", Buffer.from("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"],
  ["a web page", Buffer.from("<!DOCTYPE html><title>Sign in</title>"), "is a web page"],
  ["a sheet", Buffer.from("image,label\n"), "is not a file of weights"],
];
for (const [what, bytes, fragment] of refusals)
  test(`refuses ${what}`, () => assertRefused(() => load(bytes), "x.pt", fragment));

test.run();
