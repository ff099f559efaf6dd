import { createHash } from "node:crypto";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Device } from "../../gpu/device.js";
import type { Tuning } from "../../gpu/tuning.js";
import { tuningSchema } from "../../gpu/tuning-schema.js";
import { cacheFolder, replaceJson } from "./files.js";

function pathFor({ adapter, gpu, tuning }: Device): string {
  // A tile that fits one device of an adapter may not fit another with lower limits.
  const key = JSON.stringify([adapter, gpu.limits.maxComputeWorkgroupStorageSize]);
  const digest = createHash("sha256").update(key).digest("hex").slice(0, 16);
  return join(cacheFolder(), "tuning", `${digest}-${tuning.core}-${tuning.precision}.json`);
}

/** What `tune` found for this adapter, core and precision. A cache that cannot be read is no cache. */
export function cachedTuning(device: Device): Promise<Tuning | undefined> {
  return readFile(pathFor(device), "utf8")
    .then((text) => tuningSchema.parse(JSON.parse(text)))
    .catch(() => undefined);
}

export async function cacheTuning(device: Device, tuning: Tuning): Promise<string> {
  const path = pathFor(device);
  await mkdir(dirname(path), { recursive: true });
  await replaceJson(path, tuning);
  return path;
}
