import * as assert from "uvu/assert";
import { batchNorm } from "#dist/autograd/ops/index.js";
import { Tensor } from "#dist/autograd/tensor.js";
import { deviceSuite } from "../support/devices.js";
import { divisibleCases } from "./cases.js";
import { checkOp, compileCase } from "./check-op.js";

const test = deviceSuite("a batch over the binding limit", { precision: "f32", unchecked: true });

for (const testCase of divisibleCases) {
  test(`runs in parts: ${testCase.name}`, async ({ device }) => {
    const { bindingLimit } = device;
    const whole = compileCase(device, testCase);
    whole.dispose();
    const bytes = whole.dispatches.flatMap(({ regions }) => regions.map((region) => region?.bytes ?? 0));
    device.bindingLimit = Math.max(...bytes) - 1;
    await checkOp(device, testCase).finally(() => (device.bindingLimit = bindingLimit));
  });
}

test("batch norm moves its running statistics once, towards the whole batch's", async ({ device }) => {
  const { bindingLimit } = device;
  const count = 3 * 64;
  device.bindingLimit = 2048;
  const x = Tensor.from(device, [3, 64, 1], [...Array(count).keys()]);
  const [weight, bias, runningMean, runningVariance] = [1, 0, 10, 20].map((value) =>
    Tensor.from(device, [1], [value]),
  );
  batchNorm(x, { weight, bias, runningMean, runningVariance }, { training: true });
  const [[mean], [variance]] = await Tensor.readAll([runningMean, runningVariance]);
  device.bindingLimit = bindingLimit;
  assert.ok(Math.abs(mean / (9 + (0.1 * (count - 1)) / 2) - 1) < 1e-6);
  assert.ok(Math.abs(variance / (18 + (0.1 * count * (count + 1)) / 12) - 1) < 1e-6);
});

test.run();
