// SwiftShader is a second compiler for the portable core, and has subgroups of 4.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { swiftShaderDriver } from "#dist/node/drivers/setup.js";

assert.ok(swiftShaderDriver(), "Install Chromium, which has SwiftShader.");
process.env.VK_DRIVER_FILES = process.env.VK_ICD_FILENAMES = swiftShaderDriver();
const { adapter } = await import("../support/devices.js");
const { runOpSuite } = await import("../autograd/op-suite.js");

test("the adapter is SwiftShader", () => assert.match(adapter.name, /swiftshader/i));
test.run();
runOpSuite("portable, at default limits", { core: "portable", precision: "f32", baseline: true });
runOpSuite("subgroups", { core: "portable", precision: "f32" }, ({ name }) =>
  /layerNorm|softmax|cross|cosine/.test(name),
);
