import { test } from "uvu";
import * as assert from "uvu/assert";
import { lavapipeDriver } from "#dist/node/drivers/setup.js";

assert.ok(lavapipeDriver(), "Run `lumengrad doctor --setup` to get lavapipe.");
process.env.VK_DRIVER_FILES = process.env.VK_ICD_FILENAMES = lavapipeDriver();
process.env.LP_NATIVE_VECTOR_WIDTH = "512";
const { adapter } = await import("../support/devices.js");
const { runOpSuite } = await import("../autograd/op-suite.js");

test("subgroups are 16 wide, and the matrices that would crash are hidden", () =>
  assert.equal([adapter.subgroupSize, adapter.fragments], [16, []]));
test.run();
runOpSuite("subgroups", { core: "portable", precision: "f32" }, ({ name }) =>
  /layerNorm|softmax|cross|cosine/.test(name),
);
runOpSuite("wide, in 16 lanes", { core: "wide", precision: "f32" }, ({ name }) =>
  /^(linear 1031|convolution 2×3×4×64|winogradConvolution 2×|attention 3×67)/.test(name),
);
