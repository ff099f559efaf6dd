import type { Device } from "./device.js";
import { foldGrid, type Dispatch } from "./dispatch.js";
import { FIRST_BUFFER_BINDING, GRID_BINDING, PARAMS_BINDING } from "./kernel.js";
import { BINDING_ALIGNMENT, TooLargeError, Usage, type Storage } from "./memory.js";
import { planMemory, type MemoryPlan } from "./planner.js";

/** A quarter of a second on a slow integrated GPU: desktops reset a GPU that is busy for two. */
const FLOPS_PER_SUBMISSION = 25e9;
/** A slot for the grid's size, then one for the kernel's parameters. */
const UNIFORM_BYTES = 2 * BINDING_ALIGNMENT;

/** @internal A dispatch with all that encoding it takes. */
export interface Command {
  dispatch: Dispatch;
  pipeline: GPUComputePipeline;
  bindGroup: GPUBindGroup;
  grid: [number, number, number];
}

/** @internal */
export function encode(pass: GPUComputePassEncoder, { pipeline, bindGroup, grid }: Command): void {
  pass.setPipeline(pipeline);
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
    const { gpu } = this.device;
    const commands = this.commands();
    for (let next = 0; next < commands.length;) {
      const encoder = gpu.createCommandEncoder();
      const pass = encoder.beginComputePass();
      for (let flops = 0; next < commands.length && flops < FLOPS_PER_SUBMISSION; next++) {
        encode(pass, commands[next]);
        flops += commands[next].dispatch.flops;
      }
      pass.end();
      gpu.queue.submit([encoder.finish()]);
    }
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
    this.dispatches.forEach(({ groups, params }, index) => {
      data[(index * UNIFORM_BYTES) / 4] = groups;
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
    const buffers = dispatch.regions.map((region, index): GPUBufferBinding => {
      if (!region) return this.device.placeholder(index, dispatch.kernel.buffers[index].written);
      const slot = this.plan.slotOf.get(region.storage);
      const buffer = slot === undefined ? memory.bufferOf(region.storage) : scratch[slot];
      return { buffer, offset: region.offset, size: region.bytes };
    });
    const size = BINDING_ALIGNMENT;
    const { pipeline, layout } = pipelines.get(dispatch.kernel, dispatch.variant);
    const bindGroup = gpu.createBindGroup({
      label: dispatch.label,
      layout,
      entries: [
        { binding: GRID_BINDING, resource: { ...uniforms, size } },
        { binding: PARAMS_BINDING, resource: { ...uniforms, offset: uniforms.offset + size, size } },
        ...buffers.map((resource, index) => ({ binding: FIRST_BUFFER_BINDING + index, resource })),
      ],
    });
    return { dispatch, pipeline, bindGroup, grid: foldGrid(dispatch.groups, gridLimit) };
  }
}
