// The tiles shipped for GPUs never run by default on a software adapter, so they are run here.
import * as assert from "uvu/assert";
import { chooseTuning } from "#dist/gpu/tuning.js";
import { cases } from "../autograd/cases.js";
import { checkOp } from "../autograd/check-op.js";
import { adapter, deviceSuite, withTuning } from "../support/devices.js";

const casesLike = (pattern) => cases.filter(({ name }) => pattern.test(name));
const checks = [
  ...["nvidia", "intel", "other"].map((vendor) => [
    vendor,
    "portable",
    casesLike(/^linear 1\d\d|^layerNorm 197|^sum|^mean/),
  ]),
  ["nvidia", "matrix", casesLike(/^linear 197|^attention 3×67/)],
];

for (const [vendor, core, chosen] of checks) {
  const choice = { core, precision: core === "matrix" ? "mixed" : "f32" };
  const test = deviceSuite(`${vendor}'s ${core} tiles`, choice);
  assert.ok(chosen.length > 0);
  for (const testCase of chosen) {
    test(testCase.name, ({ device }) =>
      withTuning(device, chooseTuning({ ...adapter, vendor, software: false }, choice), () =>
        checkOp(device, testCase),
      ),
    );
  }
  test.run();
}
