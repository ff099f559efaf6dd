import { test } from "uvu";
import * as assert from "uvu/assert";
import { ElementType, Graph } from "#dist/models/io/onnx/graph.js";
import { assertRefused } from "./fixtures.js";

const MIB = 2 ** 20;

/** Every constant is the same array, so a large graph takes little memory until it is written. */
function encodeWith(mebibytes) {
  const [graph, values] = [new Graph(), new Float32Array(MIB / 4)];
  for (let count = 0; count < mebibytes; count++) graph.floats(values);
  const port = { name: "x", type: ElementType.float, shape: [1] };
  return graph.encode({ input: port, outputs: [port], description: "", metadata: {} });
}

test("a graph past the 2 GiB that Protocol Buffers allow is refused before it is written", async () => {
  assert.is(Math.floor(encodeWith(3).length / MIB), 3);
  await assertRefused(() => encodeWith(2048), "would take 2049 MiB", "2048 MiB or more");
});

test.run();
