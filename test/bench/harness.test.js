import { test } from "uvu";
import * as assert from "uvu/assert";
import { checkAgreement } from "../../bench/lib/agreement.js";
import { joinHeads, splitHeads } from "../../bench/lib/layout.js";
import { timeInterleaved } from "../../bench/lib/measure.js";
import { BufferMeter } from "../../bench/lib/memory.js";
import { decode, encode } from "../../bench/lib/remote.js";

test("entries take turns, and a row has the median after warm-up", async () => {
  const order = [];
  const entry = (name, times) => ({
    name: "case",
    engine: { name },
    work: { run: () => order.push(name), lastMs: () => times.shift() },
  });
  const entries = [entry("a", [900, 3, 1, 8]), entry("b", [900, 5, 70, 6])];
  const rows = await timeInterleaved(entries, { warmUps: 1, runs: 3 });
  assert.is(order.join(""), "abababab");
  assert.equal(
    rows.map((row) => row.ms),
    [3, 6],
  );
});

test("an engine that is wrong, not finite or short of values is refused", () => {
  const against = (values, precision) => () =>
    checkAgreement("case", [
      { engine: { name: "ours" }, values: [1, -2] },
      { engine: { name: "peer", precision }, values },
    ]);
  assert.not.throws(against([1, -2.0001]));
  assert.not.throws(against([1, -2.01], "mixed"));
  for (const values of [[1, -2.01], [1, NaN], [1]]) assert.throws(against(values), /peer has .* at index 1/);
});

test("the meter keeps the peak of live bytes, and counts a buffer's end once", () => {
  const meter = new BufferMeter();
  const device = { createBuffer: ({ size }) => ({ size, destroy() {} }) };
  meter.watch(device);
  const first = device.createBuffer({ size: 100 });
  device.createBuffer({ size: 10 });
  first.destroy();
  first.destroy();
  assert.is(meter.peakBytes, 110);
  device.createBuffer({ size: 200 });
  assert.is(meter.peakBytes, 210);
});

test("heads are split with zero padding, and joined again", () => {
  const shape = { images: 2, tokens: 3, heads: 2, headSize: 1 };
  const packed = Float32Array.from({ length: 36 }, (_, index) => index);
  const parts = splitHeads(packed, shape, 4).map((part) => part.values);
  assert.equal([...parts[1].subarray(0, 8)], [2, 8, 14, 0, 3, 9, 15, 0]);
  assert.equal(joinHeads(parts, shape, 4), packed);
});

test("maps and typed arrays survive the trip to another process", () => {
  const message = {
    weights: new Map([["bias", Float32Array.of(9, 0.1, -2).subarray(1)]]),
    pixels: Uint8Array.of(7),
  };
  assert.equal(decode(encode(message)), message);
});

test.run();
