import * as assert from "uvu/assert";
import * as ops from "#dist/autograd/ops/index.js";
import { adapter, deviceSuite } from "../support/devices.js";
import { cases } from "./cases.js";
import { checkOp } from "./check-op.js";

const setups = {
  "portable at default limits": { core: "portable", precision: "f32", baseline: true },
  wide: { core: "wide", precision: "f32", unchecked: true },
  "portable, mixed": { core: "portable", precision: "mixed", unchecked: true },
  "wide, mixed": { core: "wide", precision: "mixed" },
  matrix: { core: "matrix", precision: "mixed" },
};

// Arguments narrow the run to setups and cases whose names hold them.
const [onlySetup = "", onlyCase = ""] = process.argv.slice(2);

for (const [name, options] of Object.entries(setups).filter(([name]) => name.includes(onlySetup))) {
  const suite = deviceSuite(`ops: ${name}`, options);
  const available =
    options.precision === "f32" || (adapter.f16 && (options.core !== "matrix" || adapter.fragments.length));
  const test = available ? suite : suite.skip;
  const folded = new Set();

  for (const testCase of cases.filter(({ name }) => name.includes(onlyCase))) {
    test(testCase.name, async ({ device }) => {
      await checkOp(device, testCase);
      if (await checkOp(device, testCase, { fold: true })) folded.add(testCase.name.match(/\w+/)[0]);
    });
  }
  if (!onlyCase)
    test("every op ran on a folded grid", () => assert.equal([...folded].sort(), Object.keys(ops).sort()));
  suite.run();
}
