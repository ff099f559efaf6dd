import { suite } from "uvu";
import { openDevice } from "#dist/node/device.js";

/** A suite whose tests get `{ device }`. */
export function deviceSuite(name, options = { precision: "f32" }) {
  const test = suite(name);
  test.before(async (context) => void (context.device = await openDevice(options)));
  test.after(({ device }) => device?.destroy());
  return test;
}

async function probe() {
  const device = await openDevice({ core: "portable" });
  device.destroy();
  return device.adapter;
}

/** What this machine's adapter offers. Tests of what it lacks are skipped. */
export const adapter = await probe();

/** The message of the error that `work` throws. */
export async function failureOf(work) {
  try {
    await work();
  } catch (error) {
    return error.message;
  }
  throw new Error("Nothing was thrown.");
}
