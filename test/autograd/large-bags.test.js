import * as assert from "uvu/assert";
import { poolBags } from "#dist/autograd/ops/pool-bags.js";
import { Tensor } from "#dist/autograd/tensor.js";
import { deviceSuite } from "../support/devices.js";

const test = deviceSuite("large bags");

test("every item counts in a bag of more rows than a software driver's loop may take", async ({ device }) => {
  const items = 200_000;
  const values = Float32Array.from({ length: items }, (_, at) => (at < items - 1 ? 0 : items));
  const features = Tensor.from(device, [items, 1], values);
  const offsets = Tensor.from(device, [2], [0, items], "u32");
  const pooled = async (pooling) => (await poolBags(features, offsets, pooling).read())[0];
  assert.is(await pooled({ kind: "max" }), items);
  assert.ok(Math.abs((await pooled({ kind: "mean" })) - 1) < 1e-6);
  assert.ok(Math.abs((await pooled({ scores: Tensor.zeros(device, [items, 1]) })) - 1) < 1e-6);
});

test.run();
