import { InputError } from "../errors.js";
import type { DType, Kernel, Variant } from "./kernel.js";
import type { Storage } from "./memory.js";

/** A range of a virtual buffer. */
export interface Region {
  /** @internal */
  storage: Storage;
  /** @internal */
  offset: number;
  /** @internal */
  bytes: number;
  dtype: DType;
}

/** How to run a kernel. Give `threads` or `groups`. */
export interface Launch extends Partial<Omit<Variant, "dropped">> {
  /** By the names in the WGSL. A buffer that this variant never touches may be undefined. */
  bind: Record<string, Region | undefined>;
  params?: Record<string, number>;
  threads?: number;
  groups?: number;
  /** Threads in a workgroup, which the kernel sees as `WORKGROUP`. */
  workgroup?: number;
  /** @internal Binds a placeholder for each undefined buffer, so that launches with other buffers share the pipeline. */
  keepsBindings?: boolean;
  /** The name in profiles, when the kernel's own is too general. */
  label?: string;
  /** For profiles, and to keep submissions short. */
  flops?: number;
}

/** A checked launch, as a program holds it. */
export interface Dispatch {
  kernel: Kernel;
  variant: Variant;
  /** One for each of the kernel's buffers. */
  regions: (Region | undefined)[];
  params: ArrayBuffer;
  /** The kernel sees workgroups `firstGroup` and on. */
  firstGroup: number;
  groups: number;
  label: string;
  flops: number;
}

const DEFAULT_WORKGROUP = 128;

export function prepareDispatch(kernel: Kernel, launch: Launch): Dispatch {
  const { workgroup = DEFAULT_WORKGROUP, threads = 0, include = [], flops = 0 } = launch;
  const constants: Variant["constants"] = { WORKGROUP: workgroup, ...launch.constants };
  const regions = kernel.buffers.map(({ name, dtype }) => {
    if (!(name in launch.bind)) throw new InputError(`${kernel.name}: nothing is bound to ${name}.`);
    const region = launch.bind[name];
    if (region && (dtype ? region.dtype !== dtype : region.dtype === "u32")) {
      throw new InputError(`${kernel.name}: ${name} must be ${dtype ?? "f32 or f16"}, not ${region.dtype}.`);
    }
    if (!dtype) constants[`${name}_t`] = region?.dtype ?? "f32";
    return region;
  });
  const dropped = kernel.buffers.flatMap(({ name, droppable }, index) =>
    droppable && !regions[index] && !launch.keepsBindings ? name : [],
  );
  return {
    kernel,
    variant: { constants, include, subgroupSize: launch.subgroupSize, dropped },
    regions,
    params: packParams(kernel, launch.params ?? {}),
    firstGroup: 0,
    groups: launch.groups ?? Math.ceil(threads / workgroup),
    label: launch.label ?? kernel.name,
    flops,
  };
}

function packParams(kernel: Kernel, values: Record<string, number>): ArrayBuffer {
  const view = new DataView(new ArrayBuffer(4 * kernel.params.length));
  kernel.params.forEach(({ name, type }, index) => {
    if (!(name in values)) throw new InputError(`${kernel.name}: the parameter ${name} is not set.`);
    if (type === "f32") view.setFloat32(4 * index, values[name], true);
    else view.setInt32(4 * index, values[name], true);
  });
  return view.buffer;
}

/** The same pipeline with no tensors. Its one workgroup's number wraps round to past the end, so it does nothing. */
export function idleCopyOf(dispatch: Dispatch): Dispatch {
  return { ...dispatch, regions: dispatch.regions.map(() => undefined), firstGroup: -1, groups: 1, flops: 0 };
}

/** Cuts a dispatch into runs of its workgroups, none of them over `mostFlops` if that can be helped. */
export function splitDispatch(dispatch: Dispatch, mostFlops: number): Dispatch[] {
  const { kernel, groups, flops } = dispatch;
  // A kernel with an entry point of its own would not know where its run starts.
  const ownEntry = kernel.source.includes("@compute") && !kernel.source.includes("launched_group(");
  if (flops <= mostFlops || ownEntry) return [dispatch];
  const run = Math.ceil(groups / Math.ceil(flops / mostFlops));
  return Array.from({ length: Math.ceil(groups / run) }, (_, index) => {
    const length = Math.min(run, groups - index * run);
    return { ...dispatch, firstGroup: index * run, groups: length, flops: (flops * length) / groups };
  });
}

/** Spreads workgroups over three dimensions when one cannot hold them. The entry point undoes this. */
export function spreadGrid(groups: number, limit: number): [number, number, number] {
  const z = Math.ceil(groups / limit ** 2);
  if (z > limit) throw new InputError(`${groups} workgroups are more than this device can launch.`);
  const y = Math.ceil(groups / z / limit);
  return [Math.ceil(groups / z / y), y, z];
}
