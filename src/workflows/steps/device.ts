// The options that choose a device, and the step that opens it.
import { z } from "zod";
import { InputError, option } from "../../errors.js";
import { Device } from "../../gpu/device.js";
import { CORES, PRECISIONS } from "../../gpu/tuning.js";
import type { Job } from "./job.js";

export const choiceSchema = z.object({
  core: z
    .enum(["auto", ...CORES])
    .optional()
    .meta({ section: "Device", value: "core", help: "the multiply core" }),
  precision: z
    .enum(["auto", ...PRECISIONS])
    .optional()
    .meta({ section: "Device", value: "kind", help: "f32, or f16 with f32 sums" }),
  adapter: z.string().optional().meta({
    section: "Device",
    value: "words",
    help: "words from an adapter's name or backend, as doctor lists them, or software",
  }),
});

/** What a platform is asked to open. */
export type DeviceChoice = z.output<typeof choiceSchema>;

export const deviceOptions = {
  ...choiceSchema.shape,
  /** One that is open already, and stays so. Without it, the job opens one and closes it. */
  device: z.custom<Device>((value) => value instanceof Device, "must come from openDevice").optional(),
};

export type DeviceRequest = z.output<z.ZodObject<typeof deviceOptions>>;

/** Does `work` on the caller's device, or on one that then becomes the job's spare or is closed. */
export async function onDevice<T>(
  job: Job,
  request: DeviceRequest,
  work: (device: Device) => Promise<T>,
): Promise<T> {
  if (request.device) return work(agreeingWith(request, request.device));
  const [{ spareDevice }, choice] = [job, choiceSchema.parse(request)];
  const device = (await spareDevice?.take(choice)) ?? (await job.platform.openDevice(choice));
  // Not job.progress, which would stop the job with kernels still compiling.
  device.onCompile = (done, total) =>
    job.emit({ kind: "progress", activity: "Compiling kernels", done, total });
  try {
    job.status(`Adapter: ${describeDevice(device)}`);
    const result = await work(device);
    if (spareDevice) spareDevice.keep(choice, device);
    else device.destroy();
    return result;
  } catch (error) {
    device.destroy();
    throw error;
  }
}

function agreeingWith(choice: DeviceChoice, device: Device): Device {
  if (choice.adapter !== undefined)
    throw new InputError(`${option("adapter")} cannot change an open device. Open the device with it.`);
  for (const name of ["core", "precision"] as const) {
    const [asked = "auto", actual] = [choice[name], device.tuning[name]];
    if (asked !== "auto" && asked !== actual)
      throw new InputError(`${option(name, asked)} is not the device's, ${actual}. Open the device with it.`);
  }
  return device;
}

export function describeDevice(device: Device): string {
  const { adapter, tuning } = device;
  const kind = adapter.software ? ", a software adapter that runs on the CPU" : "";
  return `${adapter.name}${kind} (${tuning.core} core, ${tuning.precision})`;
}

/** Predictions are in f32 unless asked otherwise, so that they agree from one machine to the next. */
export function forInference(request: DeviceRequest): DeviceRequest {
  const { device, core, precision = "auto" } = request;
  return device || precision !== "auto" || core === "matrix" ? request : { ...request, precision: "f32" };
}
