import { readFileSync } from "node:fs";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { InputError } from "#dist/errors.js";
import { decodeSafetensors, encodeSafetensors } from "#dist/models/io/safetensors.js";
import { assertRefused, fixturePath } from "./fixtures.js";

const fromPyTorch = readFileSync(fixturePath("element-types.safetensors"));
const seeded = { seed: 1, numRuns: 500 };

function fileWith(header, dataLength) {
  const json = Buffer.from(JSON.stringify(header));
  const length = Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer);
  return Buffer.concat([length, json, Buffer.alloc(dataLength)]);
}

const tensors = fc.array(fc.nat(3), { maxLength: 3 }).chain((shape) => {
  const length = shape.reduce((product, side) => product * side, 1);
  return fc
    .float32Array({ minLength: length, maxLength: length })
    .map((values) => ({ shape: [...shape], values }));
});
const names = fc.string({ unit: "grapheme" }).map((name) => `t${name}`);
const contents = fc.tuple(
  fc.dictionary(names, tensors),
  fc.dictionary(names, fc.string(), { noNullPrototype: true }),
);

test("converts each element type as PyTorch does, subnormals and infinities included", () => {
  const { weights, metadata } = decodeSafetensors(fromPyTorch, "file");
  assert.equal(metadata, { "made by": "PyTorch" });
  for (const type of ["float64", "float16", "bfloat16"]) {
    assert.equal(weights.get(type).shape, [3, 4]);
    const expected = weights.get(`${type}.expected`).values;
    expected.forEach((value, index) =>
      assert.ok(Object.is(weights.get(type).values[index], value), `${type} ${value}`),
    );
  }
});

test("reads back what it wrote, at any alignment, and writes the same bytes in any order", () => {
  const property = fc.property(contents, fc.nat(7), ([named, metadata], offset) => {
    const entries = Object.entries(named);
    const bytes = encodeSafetensors(new Map(entries), metadata);
    assert.equal(encodeSafetensors(new Map(entries.toReversed()), metadata), bytes);
    const decoded = decodeSafetensors(Buffer.concat([Buffer.alloc(offset), bytes]).subarray(offset), "file");
    assert.equal(decoded.metadata, metadata);
    assert.is(decoded.weights.size, entries.length);
    for (const [name, { shape, values }] of entries) {
      assert.equal(decoded.weights.get(name).shape, shape);
      assert.ok(values.every((value, index) => Object.is(decoded.weights.get(name).values[index], value)));
    }
  });
  fc.assert(property, { ...seeded, numRuns: 100 });
});

test("will not write values that do not fill their shape", () => {
  const weights = new Map([["w", { shape: [2, 2], values: new Float32Array(3) }]]);
  assert.throws(() => encodeSafetensors(weights), /w has 3 values/);
});

test("refuses a file cut short anywhere", async () => {
  for (let length = 0; length < fromPyTorch.length; length++) {
    await assertRefused(
      () => decodeSafetensors(fromPyTorch.subarray(0, length), "cut.safetensors"),
      "cut.safetensors",
    );
  }
});

test("with bytes overwritten, gives an InputError or no more values than the file could hold", () => {
  const edits = fc.array(fc.tuple(fc.nat(fromPyTorch.length - 1), fc.nat(255)), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.property(edits, (changes) => {
    const bytes = new Uint8Array(fromPyTorch);
    for (const [position, value] of changes) bytes[position] = value;
    try {
      const { weights } = decodeSafetensors(bytes, "damaged.safetensors");
      return (
        [...weights.values()].reduce((total, { values }) => total + values.length, 0) <= bytes.length / 2
      );
    } catch (error) {
      return error instanceof InputError && error.message.includes("damaged.safetensors");
    }
  });
  fc.assert(property, seeded);
});

test("refuses any other JSON as a header", async () => {
  const property = fc.asyncProperty(fc.jsonValue(), (header) =>
    assertRefused(() => decodeSafetensors(fileWith(header, 4), "odd.safetensors"), "odd.safetensors"),
  );
  await fc.assert(property, seeded);
});

const pair = { dtype: "F32", shape: [2], data_offsets: [0, 8] };
const faults = [
  ["overlapping tensors", fileWith({ a: pair, b: pair }, 8), "b does not start where"],
  [
    "a shape far beyond its bytes",
    fileWith({ a: { ...pair, shape: [2 ** 40, 2 ** 40] } }, 8),
    "a has 8 bytes",
  ],
  ["a negative side", fileWith({ a: { ...pair, shape: [-1, -2] } }, 8), "a.shape"],
  ["integers", fileWith({ a: { ...pair, dtype: "I32" } }, 8), "a is of the type I32"],
  ["trailing bytes", fileWith({ a: pair }, 11), "3 bytes follow"],
  ["a huge header", fileWith({ __metadata__: { a: " ".repeat(2 ** 25) } }, 0), "over the limit of 32 MiB"],
  ["a Git LFS pointer", Buffer.from("version https://git-lfs.github.com/spec/v1\n"), "header runs past"],
];
for (const [fault, bytes, cause] of faults) {
  test(`refuses ${fault}`, () =>
    assertRefused(() => decodeSafetensors(bytes, "bad.safetensors"), "bad.safetensors", cause));
}

test.run();
