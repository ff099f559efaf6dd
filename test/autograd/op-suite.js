import * as assert from "uvu/assert";
import * as ops from "./all-ops.js";
import { deviceSuite } from "../support/devices.js";
import { cases } from "./cases.js";
import { checkOp } from "./check-op.js";

const opOf = ({ name }) => name.match(/\w+/)[0];

/** Checks the cases on one kind of device, each on its usual grid and on one spread as far as it goes. */
export function runOpSuite(name, options, wanted = () => true) {
  const test = deviceSuite(name, options);
  const chosen = cases.filter(wanted);
  const spread = new Set();
  for (const testCase of chosen) {
    test(testCase.name, async ({ device }) => {
      await checkOp(device, testCase);
      if (await checkOp(device, testCase, { spread: true })) spread.add(opOf(testCase));
    });
  }
  if (new Set(chosen.map(opOf)).size === new Set(cases.map(opOf)).size) {
    // In f32, a cast launches nothing.
    const launching = Object.keys(ops).filter((op) => op !== "cast" || options.precision === "mixed");
    test("every op ran on a spread grid", () => assert.equal([...spread].sort(), launching.sort()));
  }
  test.run();
}
