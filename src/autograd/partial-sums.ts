import gatherKernel from "#kernels/tensor/gather_partials.wgsl";
import { groupBy } from "../collections.js";
import type { Device } from "../gpu/device.js";
import { BINDING_ALIGNMENT, roundUp, type Storage } from "../gpu/memory.js";
import { coreOf } from "./cores/index.js";
import { Tensor } from "./tensor.js";

/** Where a kernel puts its share of a sum. */
export interface Target {
  into: Tensor;
  accumulate: boolean;
}

interface Job {
  target: Target;
  /** [parts, …the target's shape] */
  partials: Tensor;
}

/** About a Transformer block's worth. More would save few dispatches, and take memory. */
const MOST_BYTES = 48 * 2 ** 20;
const QUAD_BYTES = 16;

/**
 * Long sums are cut into parts to keep a GPU busy. This keeps the parts of many sums in one buffer, so that
 * one dispatch adds up those of several layers.
 */
export class PartialSums {
  private jobs: Job[] = [];
  private buffer?: Storage;

  constructor(private readonly device: Device) {}

  /** Where one kernel should write the parts of these sums. They are whole after the next `gather`. */
  reserve(targets: (Target | undefined)[], parts: number): (Target | undefined)[] {
    if (parts === 1) return targets;
    const sizes = targets.map((target) =>
      target ? roundUp(parts * target.into.rows * target.into.quads * QUAD_BYTES, BINDING_ALIGNMENT) : 0,
    );
    const needed = sizes.reduce((sum, size) => sum + size, this.buffer?.bytes ?? 0);
    // A buffer can grow only until its first kernel has run.
    if (this.buffer?.buffer || needed > Math.min(MOST_BYTES, this.device.bindingLimit)) this.gather();

    return targets.map((target, index) => {
      if (!target) return undefined;
      const buffer = (this.buffer ??= this.device.createStorage(0, false));
      const partials = new Tensor(this.device, [parts, ...target.into.shape], "f32", buffer, buffer.bytes);
      buffer.bytes += sizes[index];
      this.jobs.push({ target, partials });
      return { into: partials, accumulate: false };
    });
  }

  /** Whether some parts have yet to reach this tensor. */
  owes(tensor: Tensor): boolean {
    return this.jobs.some(({ target }) => target.into === tensor);
  }

  gather(): void {
    for (const jobs of groupBy(this.jobs, ({ target }) => target.into.storage).values()) this.launch(jobs);
    this.jobs = [];
    this.buffer = undefined;
  }

  private launch(jobs: Job[]): void {
    const { device } = this;
    const { workgroup, turns: TURNS, loads: LOADS } = coreOf(device).gathering;
    const partials = spanOf(jobs.map((job) => job.partials));
    const y = spanOf(jobs.map((job) => job.target.into));
    const startIn = (span: Tensor, tensor: Tensor): number =>
      (tensor.offset - span.offset) / (span.bytes / span.quads);
    let groups = 0;
    // Sums of many parts take longest, so they start first.
    const table = jobs
      .toSorted((a, b) => b.partials.shape[0] - a.partials.shape[0])
      .flatMap(({ target: { into, accumulate }, partials: own }) => {
        const [first, quads] = [groups, into.rows * into.quads];
        groups += Math.ceil(quads / workgroup / TURNS);
        return [
          first,
          quads,
          own.shape[0],
          Number(accumulate),
          startIn(partials, own),
          startIn(y, into),
          0,
          0,
        ];
      });
    device.launch(gatherKernel, {
      bind: { jobs: Tensor.from(device, [table.length], table, "u32"), partials, y },
      params: { jobs: jobs.length },
      constants: { TURNS, LOADS },
      workgroup,
      groups,
    });
  }
}

/** The one row that covers some tensors of one storage. */
function spanOf(tensors: Tensor[]): Tensor {
  const [{ device, dtype, storage }] = tensors;
  const start = Math.min(...tensors.map(({ offset }) => offset));
  const end = Math.max(...tensors.map(({ offset, bytes }) => offset + bytes));
  return new Tensor(device, [(end - start) / (dtype === "f16" ? 2 : 4)], dtype, storage, start);
}
