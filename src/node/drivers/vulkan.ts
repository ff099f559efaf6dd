// Choosing among Linux's Vulkan drivers.
import { accessSync, constants } from "node:fs";
import { tmpdir } from "node:os";
import { driverVariable, lavapipeDriver, swiftShaderDriver, vulkanLoaders } from "./files.js";
import { loadLibrary, withoutStderr } from "./libc.js";

/** Asks a new Dawn instance for an adapter. The drivers are read before the call returns. */
type Request<T> = () => Promise<T | undefined>;

/** The user's choice of driver; else a GPU; else lavapipe, cached or the system's; else SwiftShader. */
export async function onBestDriver<T extends { adapter: GPUAdapter }>(
  request: Request<T>,
): Promise<T | undefined> {
  // Dawn asks for the loader by its bare name, which finds one that is already loaded from anywhere.
  if (!vulkanLoaders().some(loadLibrary)) return undefined;
  ensureRuntimeFolder();

  // Dawn warns about limits it lowers on working drivers and about each driver it skips, with no switch.
  const quietly = process.env.VK_LOADER_DEBUG ? request : () => withoutStderr(request);
  const system = await quietly();
  if (driverVariable() || system?.adapter.info.isFallbackAdapter === false) return system;
  return (await onDriver(lavapipeDriver(), quietly)) ?? system ?? onDriver(swiftShaderDriver(), quietly);
}

async function onDriver<T>(driver: string | undefined, request: Request<T>): Promise<T | undefined> {
  if (!driver) return undefined;
  process.env.VK_ICD_FILENAMES = driver;
  try {
    return request();
  } finally {
    // Left set, it would pass for the user's choice in later calls and in child processes.
    delete process.env.VK_ICD_FILENAMES;
  }
}

/** Mesa complains when this folder is unset, and crashes when it is gone, as it often is in batch jobs. */
function ensureRuntimeFolder(): void {
  try {
    accessSync(process.env.XDG_RUNTIME_DIR ?? "", constants.W_OK);
  } catch {
    process.env.XDG_RUNTIME_DIR = tmpdir();
  }
}
