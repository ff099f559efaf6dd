import { InputError, option } from "../errors.js";
import { describeAdapter, fullRequest } from "../gpu/adapter.js";
import { Device, type Host } from "../gpu/device.js";
import { chooseTuning, CORES, PRECISIONS, type Choice } from "../gpu/tuning.js";
import { selfTest } from "./self-test.js";

export interface DeviceOptions extends Choice {
  /** Asks for no optional feature and no raised limit, as the plainest browser would allow. */
  baseline?: boolean;
}

/** What each option may be: one of a list, or anything of a type. */
export type OptionRules = Record<string, readonly unknown[] | "string">;

export const DEVICE_OPTIONS: OptionRules = {
  core: ["auto", ...CORES],
  precision: ["auto", ...PRECISIONS],
  baseline: [true, false],
};

/** Opens a device on an adapter, with the kernels that suit it unless the options choose others. */
export async function openDevice(
  adapter: GPUAdapter,
  options: DeviceOptions = {},
  host?: Host,
): Promise<Device> {
  if (typeof adapter?.requestDevice !== "function") {
    throw new InputError(
      'openDevice takes an adapter first, from navigator.gpu.requestAdapter(), which gives null where there is none. In Node, import openDevice from "lumengrad/node".',
    );
  }
  checkDeviceOptions(options, DEVICE_OPTIONS);
  const gpu = await adapter
    .requestDevice(options.baseline ? {} : fullRequest(adapter))
    .catch((cause: Error) => {
      host?.release?.();
      // Dawn goes on with a trace through its own source.
      const [reason] = cause.message.trim().split("\n");
      throw new Error(
        `The adapter cannot be opened (${reason}). Update its driver, or try another adapter.`,
        { cause },
      );
    });
  try {
    const facts = describeAdapter(adapter, gpu);
    const device = new Device(gpu, facts, chooseTuning(facts, options), host);
    // Subgroup matrices are experimental, so a driver must show that it has them right.
    const automatic = (options.core ?? "auto") === "auto";
    if (automatic && device.tuning.core === "matrix" && !(await kernelsWork(device))) {
      device.tuning = { ...device.tuning, core: "portable" };
    }
    return device;
  } catch (error) {
    gpu.destroy();
    host?.release?.();
    throw error;
  }
}

/** Whether the device's chosen kernels compile on it, and pass the self-test. */
export async function kernelsWork(device: Device): Promise<boolean> {
  return (await device.attempt(() => selfTest(device)))?.passed ?? false;
}

/** Other keys are let through, so that a program can pass its own wider options. */
export function checkDeviceOptions(options: unknown, rules: OptionRules): void {
  if (typeof options !== "object" || options === null) {
    throw new InputError(`openDevice takes its options as an object, not ${JSON.stringify(options)}.`);
  }
  for (const [name, rule] of Object.entries(rules)) {
    const value = (options as Record<string, unknown>)[name];
    if (value === undefined || (rule === "string" ? typeof value === rule : rule.includes(value))) continue;
    const allowed = rule === "string" ? "a string" : `one of ${rule.join(", ")}`;
    throw new InputError(`${option(name)} must be ${allowed}, not ${JSON.stringify(value)}.`);
  }
}
