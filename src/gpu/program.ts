import type { Device } from "./device.js";
import { spreadGrid, type Dispatch } from "./dispatch.js";
import { FIRST_BUFFER_BINDING, GRID_BINDING, PARAMS_BINDING } from "./kernel.js";
import { BINDING_ALIGNMENT, TooLargeError, Usage, type Storage } from "./memory.js";
import { workOf } from "./pace.js";
import { planMemory, type MemoryPlan } from "./planner.js";

/** A fast GPU starts on these while the host encodes the next. */
const MOST_DISPATCHES_PER_SUBMISSION = 128;
/** A slot for the grid's size, then one for the kernel's parameters. */
const UNIFORM_BYTES = 2 * BINDING_ALIGNMENT;

/** @internal A dispatch with all that encoding it takes. */
export interface Command {
  dispatch: Dispatch;
  pipeline: GPUComputePipeline;
  bindGroup: GPUBindGroup;
  grid: [number, number, number];
  work: number;
}

/** @internal Each call into Dawn costs the host microseconds, so a pipeline that is set already is left. */
export function encode(pass: GPUComputePassEncoder, command: Command, previous?: Command): void {
  const { pipeline, bindGroup, grid } = command;
  if (pipeline !== previous?.pipeline) pass.setPipeline(pipeline);
  pass.setBindGroup(0, bindGroup);
  pass.dispatchWorkgroups(grid[0], grid[1], grid[2]);
}

/** Recorded dispatches, planned and bound once and then replayed. What changes enters as buffer data. */
export class Program<Outputs = unknown> {
  private readonly plan: MemoryPlan;
  private uniforms?: GPUBuffer;
  private bound?: { generation: number; commands: Command[] };

  /** @internal */
  constructor(
    private readonly device: Device,
    /** @internal */
    readonly dispatches: Dispatch[],
    private readonly owned: Storage[],
    /** What the recording function returned. */
    readonly outputs: Outputs,
  ) {
    const limit = device.bindingLimit;
    for (const { label, regions } of dispatches) {
      const bytes = Math.max(...regions.map((region) => region?.bytes ?? 0));
      if (bytes > limit) {
        throw new TooLargeError(`${label} needs a tensor of ${bytes} bytes; this device binds ${limit}.`);
      }
    }
    this.plan = planMemory(dispatches);
  }

  /** @internal The memory that its intermediate values take. */
  get scratchBytes(): number {
    return this.plan.sizes.reduce((sum, size) => sum + size, 0);
  }

  /** @internal */
  get flops(): number {
    return this.dispatches.reduce((sum, { flops }) => sum + flops, 0);
  }

  /** Submits the work, and does not wait for it. */
  run(): void {
    this.device.flush();
    const { gpu, pace } = this.device;
    const commands = this.commands();
    for (let next = 0; next < commands.length;) {
      const encoder = gpu.createCommandEncoder();
      const pass = encoder.beginComputePass();
      const [first, end] = [next, Math.min(commands.length, next + MOST_DISPATCHES_PER_SUBMISSION)];
      let work = 0;
      do {
        encode(pass, commands[next], next > first ? commands[next - 1] : undefined);
        work += commands[next++].work;
      } while (next < end && work + commands[next].work <= pace.workPerSubmission);
      pass.end();
      pace.submitted(work);
      gpu.queue.submit([encoder.finish()]);
    }
  }

  /** @internal Compiles its kernels side by side and takes its memory, or throws a TooLargeError. */
  async reserve(): Promise<void> {
    await this.device.prepare(this.dispatches);
    await this.device.reserve(() => this.commands());
  }

  /** Frees the tensors kept inside it. */
  dispose(): void {
    this.device.free(this.owned);
    if (this.uniforms) this.device.memory.destroy(this.uniforms);
    this.uniforms = this.bound = undefined;
  }

  /** @internal */
  commands(): Command[] {
    const { memory } = this.device;
    if (this.bound?.generation !== memory.scratchGeneration) {
      const scratch = memory.reserveScratch(this.plan.sizes);
      const uniforms = (this.uniforms ??= this.createUniforms());
      const commands = this.dispatches.map((dispatch, index) =>
        this.bind(dispatch, scratch, { buffer: uniforms, offset: index * UNIFORM_BYTES }),
      );
      this.bound = { generation: memory.scratchGeneration, commands };
    }
    return this.bound.commands;
  }

  private createUniforms(): GPUBuffer {
    const data = new Uint32Array((this.dispatches.length * UNIFORM_BYTES) / 4);
    this.dispatches.forEach(({ firstGroup, groups, params }, index) => {
      data.set([firstGroup + groups, firstGroup], (index * UNIFORM_BYTES) / 4);
      data.set(new Uint32Array(params), (index * UNIFORM_BYTES + BINDING_ALIGNMENT) / 4);
    });
    const buffer = this.device.memory.create(data.byteLength, Usage.uniform | Usage.copyTarget);
    this.device.gpu.queue.writeBuffer(buffer, 0, data);
    return buffer;
  }

  private bind(
    dispatch: Dispatch,
    scratch: GPUBuffer[],
    uniforms: { buffer: GPUBuffer; offset: number },
  ): Command {
    const { gpu, memory, pipelines, gridLimit } = this.device;
    const buffers = dispatch.regions.flatMap((region, index): GPUBindGroupEntry[] => {
      const { name, written } = dispatch.kernel.buffers[index];
      if (dispatch.variant.dropped?.includes(name)) return [];
      const binding = FIRST_BUFFER_BINDING + index;
      if (!region) return [{ binding, resource: this.device.placeholder(index, written) }];
      const slot = this.plan.slotOf.get(region.storage);
      const buffer = slot === undefined ? memory.bufferOf(region.storage) : scratch[slot];
      return [{ binding, resource: { buffer, offset: region.offset, size: region.bytes } }];
    });
    const size = BINDING_ALIGNMENT;
    const { pipeline, layout } = pipelines.get(dispatch.kernel, dispatch.variant);
    const bindGroup = gpu.createBindGroup({
      label: dispatch.label,
      layout,
      entries: [
        { binding: GRID_BINDING, resource: { ...uniforms, size } },
        { binding: PARAMS_BINDING, resource: { ...uniforms, offset: uniforms.offset + size, size } },
        ...buffers,
      ],
    });
    return {
      dispatch,
      pipeline,
      bindGroup,
      grid: spreadGrid(dispatch.groups, gridLimit),
      work: workOf(dispatch),
    };
  }
}
