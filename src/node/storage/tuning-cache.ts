// What the tuner found on this machine, in a file for each adapter.
import { createHash } from "node:crypto";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { KERNEL_CORES } from "../../autograd/cores/index.js";
import type { Device } from "../../gpu/device.js";
import { tuningSchema } from "../../gpu/tuning-schema.js";
import type { Choice, Tuning } from "../../gpu/tuning.js";
import { cacheFolder, replaceJson } from "./files.js";

const VERSION = 2;

const cacheSchema = z.object({
  version: z.literal(VERSION),
  driver: z.string(),
  /** A digest of the tuned kernels' sources. */
  kernels: z.string(),
  /** By the core and precision that were asked for, either of which may be `auto`. */
  tunings: z.record(z.string(), tuningSchema),
});

type Cache = z.output<typeof cacheSchema>;

function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

function pathFor({ adapter, gpu }: Device): string {
  // A tile that fits one device of an adapter may not fit another with lower limits.
  const key = [{ ...adapter, driver: undefined }, gpu.limits.maxComputeWorkgroupStorageSize];
  return join(cacheFolder(), "tuning", `${digestOf(key)}.json`);
}

function keyOf({ core = "auto", precision = "auto" }: Choice): string {
  return `${core} ${precision}`;
}

/** Empty if it cannot be read, or was made for another driver or other kernels. */
async function readCache(device: Device): Promise<Cache> {
  const driver = device.adapter.driver ?? "";
  const kernels = digestOf(Object.values(KERNEL_CORES).map(({ sources }) => sources));
  const cache = await readFile(pathFor(device), "utf8")
    .then((text) => cacheSchema.parse(JSON.parse(text)))
    .catch(() => undefined);
  const current = cache?.driver === driver && cache.kernels === kernels;
  return { version: VERSION, driver, kernels, tunings: current ? cache.tunings : {} };
}

/** The winner for this choice or else for the device's core and precision. */
export async function cachedTuning(device: Device, choice: Choice): Promise<Tuning | undefined> {
  const { tunings } = await readCache(device);
  return tunings[keyOf(choice)] ?? tunings[keyOf(device.tuning)];
}

/** Gives the cache's path. */
export async function cacheTuning(device: Device, choice: Choice, tuning: Tuning): Promise<string> {
  const [path, cache] = [pathFor(device), await readCache(device)];
  for (const key of [keyOf(choice), keyOf(tuning)]) cache.tunings[key] = tuning;
  await mkdir(dirname(path), { recursive: true });
  await replaceJson(path, cache);
  return path;
}
