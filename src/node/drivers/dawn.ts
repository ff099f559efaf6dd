import { create } from "webgpu";
import { driverVariable } from "./files.js";

export interface AdapterOptions {
  /** Drops bounds checks, zeroed workgroup memory and guarded division: faster, for trusted kernels. */
  unchecked?: boolean;
  /** Dawn's null backend compiles kernels and runs nothing. It needs no driver. */
  backend?: "null";
}

export interface OpenAdapter {
  adapter: GPUAdapter;
  /** Lets Dawn go. Destroy the adapter's device first. */
  release(this: void): void;
}

/** Without these, Dawn hides subgroup matrices, and on NVIDIA f16 as well. */
const REVEALING_TOGGLES = ["allow_unsafe_apis", "vulkan_enable_f16_on_nvidia"];
const UNCHECKED_TOGGLES = [
  "disable_robustness",
  "disable_workgroup_init",
  "disable_polyfills_on_integer_div_and_mod",
];

/** Collecting an instance while its device works crashes the process (dawn-gpu/node-webgpu#18). */
const liveInstances = new Set<GPU>();

/** Opens the fastest GPU, or else a software driver that is already here. Installs nothing. */
export async function openAdapter(options: AdapterOptions = {}): Promise<OpenAdapter> {
  const opened = await findAdapter(options);
  if (!opened) throw new Error(noAdapterMessage());
  return opened;
}

/** As `openAdapter`, but finding none is not an error. */
export async function findAdapter(options: AdapterOptions = {}): Promise<OpenAdapter | undefined> {
  const request = (): Promise<Candidate | undefined> => requestAdapter(options);
  const onVulkan = process.platform === "linux" && !options.backend;
  const found = await (onVulkan ? (await import("./vulkan.js")).onBestDriver(request) : request());
  if (!found) return undefined;
  const { adapter, instance } = found;
  liveInstances.add(instance);
  return { adapter, release: () => void liveInstances.delete(instance) };
}

interface Candidate {
  adapter: GPUAdapter;
  instance: GPU;
}

async function requestAdapter({ unchecked, backend }: AdapterOptions): Promise<Candidate | undefined> {
  const toggles = [...REVEALING_TOGGLES, ...(unchecked ? UNCHECKED_TOGGLES : [])];
  const instance = create([
    `enable-dawn-features=${toggles.join(",")}`,
    "disable-dawn-features=timestamp_quantization",
    ...(backend ? [`backend=${backend}`] : []),
  ]);
  const adapter = await instance.requestAdapter({ powerPreference: "high-performance" });
  return adapter ? { adapter, instance } : undefined;
}

function noAdapterMessage(): string {
  const variable = driverVariable();
  return variable
    ? `No WebGPU adapter was found with ${variable}=${process.env[variable]}. ` +
        "Correct or unset that variable, then run `lumengrad doctor --setup`."
    : "No WebGPU adapter was found. Run `lumengrad doctor --setup` to get a driver.";
}
