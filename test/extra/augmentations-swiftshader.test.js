// The augmentations' tests again, under a second compiler and its own order of threads.
import * as assert from "uvu/assert";
import { swiftShaderDriver } from "#dist/node/drivers/setup.js";

assert.ok(swiftShaderDriver(), "Install Chromium, which has SwiftShader.");
process.env.VK_DRIVER_FILES = process.env.VK_ICD_FILENAMES = swiftShaderDriver();
const { adapter } = await import("../support/devices.js");
assert.match(adapter.name, /swiftshader/i);
await import("../data/augmentations.test.js");
