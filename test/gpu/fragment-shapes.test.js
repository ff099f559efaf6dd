// Fragment shapes that no software adapter runs are at least compiled, on Dawn's null backend.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { openDevice } from "#dist/index.js";
import { chooseTuning } from "#dist/gpu/tuning.js";
import { openAdapter } from "#dist/node/drivers/dawn.js";
import { cases } from "../autograd/cases.js";
import { compileCase } from "../autograd/check-op.js";

const SHAPES = [
  ["nvidia", { operand: "f16", M: 16, N: 16, K: 16 }],
  ["amd", { operand: "f16", M: 16, N: 16, K: 16 }],
  ["intel", { operand: "f16", M: 8, N: 16, K: 16 }],
  ["apple", { operand: "f32", M: 8, N: 8, K: 8 }],
];

/** The null backend allows 16 KiB of workgroup memory, and checks that last. These GPUs have 32 or more. */
async function expectCompiles({ gpu, pipelines }, kernel, variant) {
  gpu.pushErrorScope("validation");
  pipelines.get(kernel, variant);
  const error = await gpu.popErrorScope();
  const bytes = error ? Number(/workgroup storage \((\d+) bytes\)/.exec(error.message)?.[1]) : 0;
  assert.ok(bytes <= 32 * 1024, error?.message);
}

for (const [vendor, fragment] of SHAPES) {
  test(`${vendor}'s tiles compile at ${Object.values(fragment).join(" ")}`, async () => {
    const { adapter, release } = await openAdapter({ backend: "null" });
    const device = await openDevice(adapter, { core: "portable", precision: "f32" }, { release });
    try {
      Object.assign(device.adapter, {
        vendor,
        software: false,
        fragments: [fragment],
        subgroupSize: vendor === "amd" ? 64 : 32,
      });
      device.tuning = chooseTuning(device.adapter, {});
      assert.equal([device.tuning.core, device.tuning.precision], ["matrix", "mixed"]);
      for (const testCase of cases.filter(({ name }) =>
        /^(mlp 1×|patchEmbedding 1×|attention 1×)/.test(name),
      )) {
        const program = compileCase(device, testCase);
        const onFragments = program.dispatches.some(
          ({ variant }) => variant.constants.FRAGMENT_M === fragment.M,
        );
        assert.is(onFragments, !(fragment.operand === "f32" && testCase.name.includes("×128")));
        for (const { kernel, variant } of program.dispatches) await expectCompiles(device, kernel, variant);
      }
    } finally {
      device.destroy();
    }
  });
}

test.run();
