import { suite } from "uvu";
import { openDevice } from "#dist/node/device.js";

async function probe() {
  const device = await openDevice({ core: "portable" });
  device.destroy();
  return device.adapter;
}

/** What this machine's adapter offers. */
export const adapter = await probe();

export function supports({ core, precision }) {
  return (precision !== "mixed" || adapter.f16) && (core !== "matrix" || adapter.fragments.length > 0);
}

/** A suite whose tests get `{ device }`, and are skipped if the adapter cannot give that kind. */
export function deviceSuite(name, options = { precision: "f32" }) {
  const test = suite(name);
  if (!supports(options)) return Object.assign((...args) => test.skip(...args), { run: test.run });
  test.before(async (context) => void (context.device = await openDevice(options)));
  test.after(({ device }) => device?.destroy());
  return test;
}

/** Runs `work` with other kernels chosen, and frees its tensors. */
export async function withTuning(device, tuning, work) {
  const usual = device.tuning;
  device.tuning = tuning;
  try {
    return await device.scope(work);
  } finally {
    device.tuning = usual;
  }
}
