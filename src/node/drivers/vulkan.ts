// Readies Linux's Vulkan for a request.
import { accessSync, constants } from "node:fs";
import { tmpdir } from "node:os";
import { lavapipeDisplayLibraries, vulkanLoaders } from "./files.js";
import { loadLibrary, withoutStderr } from "./libc.js";

/** Makes a request with one driver, or with the system's. It must read the drivers before it first waits. */
export async function onDriver<T>(
  driver: string | undefined,
  request: () => Promise<T>,
): Promise<T | undefined> {
  // Dawn asks for the loader by its bare name, which finds one that is already loaded from anywhere.
  if (!vulkanLoaders().some(loadLibrary)) return undefined;
  // A process keeps the first library of each name, and lavapipe cannot load on those of an older Mesa.
  lavapipeDisplayLibraries().forEach(loadLibrary);
  ensureRuntimeFolder();
  if (driver) process.env.VK_ICD_FILENAMES = driver;
  try {
    // Dawn warns about limits it lowers on working drivers and about each driver it skips, with no switch.
    return process.env.VK_LOADER_DEBUG ? request() : withoutStderr(request);
  } finally {
    // Left set, it would pass for the user's choice in later calls and in child processes.
    if (driver) delete process.env.VK_ICD_FILENAMES;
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
