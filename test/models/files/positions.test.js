import { test } from "uvu";
import * as assert from "uvu/assert";
import { gridResampling } from "#dist/models/vit/positions.js";
import { assertClose, readTensors } from "./fixtures.js";
import { positionsOn } from "./host-vit.js";

const tensors = readTensors("positions.safetensors");

for (const [name, expected] of tensors) {
  const [library, from, to] = name.split(".");
  if (library === "grid") continue;
  test(`resamples a grid of ${from} to ${to} as ${library} does`, () => {
    const resampled = positionsOn(Number(to), tensors.get(`grid.${from}`), library === "timm");
    assertClose(resampled.flat(), expected.values, 1e-5);
  });
}

test("is exactly the identity between equal grids", () => {
  const identity = Array.from({ length: 100 }, (_, index) => (index % 11 === 0 ? 1 : 0));
  for (const antialias of [true, false]) {
    const { shape, values } = gridResampling(3, 3, antialias);
    assert.equal(shape, [10, 10]);
    assertClose(values, identity, 0);
  }
});

test.run();
