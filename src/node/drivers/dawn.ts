// Finding, listing and opening this machine's adapters.
import { isSoftware } from "../../gpu/adapter.js";
import { adapterForJob, checkReachable, chooseAdapter, noAdapter, type ListedAdapter } from "./choice.js";
import { driverVariable, lavapipeDriver, swiftShaderDriver } from "./files.js";
import { exposeOnly, grantedGpu } from "./granted-gpu.js";
import { adapterNames, requestAdapter, type Found, type Request, type Source } from "./instance.js";

export interface AdapterOptions extends Pick<Request, "unchecked"> {
  /** Words from an adapter's name, vendor or backend, such as "4090" or "vulkan", or "software". */
  adapter?: string;
  /** Dawn's null backend compiles kernels and runs nothing. */
  backend?: "null";
}

export interface OpenAdapter {
  adapter: GPUAdapter;
  /** Lets Dawn go. Destroy the adapter's device first. */
  release(this: void): void;
}

/** Collecting an instance while its device works crashes the process (dawn-gpu/node-webgpu#18). */
const liveInstances = new Set<GPU>();

/** Opens the adapter asked for, or the job's GPU, or else the fastest that is here. Installs nothing. */
export async function openAdapter(options: AdapterOptions = {}): Promise<OpenAdapter> {
  const { unchecked, backend } = options;
  const wanted = backend ? { backend } : await wantedAdapter(options.adapter);
  const found = await (wanted ? requestAdapter({ ...wanted, unchecked }) : fastestAdapter(unchecked));
  if (!found) throw noAdapter();
  const { adapter, instance } = found;
  liveInstances.add(instance);
  return { adapter, release: () => void liveInstances.delete(instance) };
}

/** Undefined if neither the user nor a scheduler has chosen. */
async function wantedAdapter(words?: string): Promise<Request | undefined> {
  const grant = await grantedGpu();
  if (!grant && words === undefined) return undefined;
  if (grant?.card) exposeOnly(grant.card);
  const adapters = await listAdapters();
  const chosen =
    words === undefined ? adapterForJob(adapters, grant!) : chooseAdapter(adapters, words, grant);
  checkReachable(adapters, chosen);
  return { ...chosen.source, name: chosen.name };
}

/** The first GPU of any source, or else the first software adapter. */
export async function fastestAdapter(unchecked?: boolean): Promise<Found | undefined> {
  let software: Found | undefined;
  for (const source of sources()) {
    // The drivers that we name ourselves are software too, and only lavapipe is worth a change.
    if (software && source.driver && source.driver !== lavapipeDriver()) break;
    const found = await requestAdapter({ ...source, unchecked });
    if (found && !isSoftware(found.adapter.info)) return found;
    software = source.driver ? (found ?? software) : (software ?? found);
  }
  return software;
}

/** Every adapter that Dawn accepts, GPUs first. */
export async function listAdapters(): Promise<ListedAdapter[]> {
  const listed: ListedAdapter[] = [];
  for (const source of sources()) {
    for (const name of await adapterNames(source)) {
      const { adapter } = (await requestAdapter({ ...source, name }))!;
      const { vendor, description } = adapter.info;
      const matrices = adapter.features.has("chromium-experimental-subgroup-matrix");
      listed.push({
        name: name.trim(),
        vendor,
        description,
        software: isSoftware(adapter.info),
        matrices,
        source,
      });
    }
  }
  const rank = ({ software, source }: ListedAdapter): number =>
    !software ? 0 : source.driver && source.driver === lavapipeDriver() ? 1 : 2;
  return listed.sort((a, b) => rank(a) - rank(b));
}

function sources(): Source[] {
  if (process.platform === "darwin") return [{ backend: "metal" }];
  if (process.platform === "win32") return [{ backend: "d3d12" }, { backend: "vulkan" }];
  const ours = driverVariable() ? [] : [lavapipeDriver(), swiftShaderDriver()].filter(Boolean);
  return [undefined, ...ours].map((driver) => ({ backend: "vulkan", driver }));
}
