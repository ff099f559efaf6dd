// One request to a new instance of Dawn.
import { loadDawn } from "./load-dawn.js";

/** A place to look for adapters. */
export interface Source {
  /** Dawn's name for it. The "null" backend compiles kernels and runs nothing, and needs no driver. */
  backend: string;
  /** On Linux, the manifest of a Vulkan driver to use in place of the system's. */
  driver?: string;
}

export interface Request extends Source {
  /** Without one, the source's fastest adapter is given. */
  name?: string;
  /** Drops bounds checks, zeroed workgroup memory and guarded division: faster, for trusted kernels. */
  unchecked?: boolean;
}

export interface Found {
  adapter: GPUAdapter;
  instance: GPU;
  source: Source;
}

/** Without these, Dawn hides subgroup matrices, and on NVIDIA f16 as well. */
const REVEALING_TOGGLES = ["allow_unsafe_apis", "vulkan_enable_f16_on_nvidia"];
const UNCHECKED_TOGGLES = [
  "disable_robustness",
  "disable_workgroup_init",
  "disable_polyfills_on_integer_div_and_mod",
];

export async function requestAdapter({ name, unchecked, ...source }: Request): Promise<Found | undefined> {
  const { create } = await loadDawn();
  const request = async (): Promise<Found | undefined> => {
    const toggles = [...REVEALING_TOGGLES, ...(unchecked ? UNCHECKED_TOGGLES : [])];
    const instance = create([
      `enable-dawn-features=${toggles.join(",")}`,
      "disable-dawn-features=timestamp_quantization",
      `backend=${source.backend}`,
      ...(name ? [`adapter=${name}`] : []),
    ]);
    const adapter = await instance.requestAdapter({ powerPreference: "high-performance" });
    return adapter ? { adapter, instance, source } : undefined;
  };
  if (process.platform !== "linux" || source.backend !== "vulkan") return request();
  return (await import("./vulkan.js")).onDriver(source.driver, request);
}

/** The names of a source's adapters, fastest first. Dawn lists them only when it refuses a name. */
export function adapterNames(source: Source): Promise<string[]> {
  return requestAdapter({ ...source, name: "<no adapter has this name>" }).then(
    () => [],
    (error: Error) => {
      if (!error.message.includes("Available adapters:")) throw error;
      return [...error.message.matchAll(/^ \* backend: '\w+', name: '(.*)'$/gm)].map(([, name]) => name);
    },
  );
}
