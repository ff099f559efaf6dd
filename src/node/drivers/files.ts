// Where Linux's software Vulkan drivers are. A driver is named by the path of its JSON manifest.
import { existsSync, readdirSync } from "node:fs";
import { machine } from "node:os";
import { join } from "node:path";
import { cacheFolder } from "../storage/files.js";

const LOADER = "libvulkan.so.1";

/** Browsers that ship SwiftShader and a Vulkan loader beside their program. */
const BROWSER_FOLDERS = [
  "/usr/lib/chromium",
  "/usr/lib64/chromium",
  "/usr/lib/chromium-browser",
  "/usr/lib64/chromium-browser",
  "/opt/google/chrome",
];

export interface CachedLavapipe {
  /** A conda environment. */
  folder: string;
  driver: string;
  loader: string;
  /** Written last, so that an interrupted install is never loaded. */
  receipt: string;
}

/** Where lavapipe goes in the user's cache, whether or not it is there yet. */
export function cachedLavapipe(): CachedLavapipe {
  const folder = join(cacheFolder(), "lavapipe");
  return {
    folder,
    driver: join(folder, "share", "vulkan", "icd.d", `lvp_icd.${machine()}.json`),
    loader: join(folder, "lib", LOADER),
    receipt: join(folder, "installed"),
  };
}

/** The lavapipe in the user's cache, once it is wholly installed. */
export function lavapipeDriver(): string | undefined {
  const { driver, receipt } = cachedLavapipe();
  return existsSync(receipt) && existsSync(driver) ? driver : undefined;
}

/**
 * The cached lavapipe's display libraries. Their new versions only add to the old, so any driver can use them,
 * which is not true of its compilers.
 */
export function lavapipeDisplayLibraries(): string[] {
  if (!lavapipeDriver()) return [];
  const folder = join(cachedLavapipe().folder, "lib");
  return readdirSync(folder)
    .filter((name) => /^lib(drm|xcb(-\w+)?|X11-xcb|xshmfence)\.so\.\d+$/.test(name))
    .map((name) => join(folder, name));
}

/** The SwiftShader of an installed Chromium or Chrome. */
export function swiftShaderDriver(): string | undefined {
  return BROWSER_FOLDERS.map((folder) => join(folder, "vk_swiftshader_icd.json")).find(existsSync);
}

/** The Vulkan loaders to try, best first. The bare name is the system's. */
export function vulkanLoaders(): string[] {
  const cached = lavapipeDriver() ? [cachedLavapipe().loader] : [];
  return [LOADER, ...cached, ...BROWSER_FOLDERS.map((folder) => join(folder, LOADER))];
}

/** The variable with which the user has chosen a driver, if they have. */
export function driverVariable(): string | undefined {
  return ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].find((name) => process.env[name]);
}
