import { InputError } from "../errors.js";
import type { AdapterFacts } from "./adapter.js";
import {
  idleCopyOf,
  prepareDispatch,
  splitDispatch,
  type Dispatch,
  type Launch,
  type Region,
} from "./dispatch.js";
import { deviceLost, gpuFailure, outOfMemory } from "./failures.js";
import type { DType, Kernel } from "./kernel.js";
import { BINDING_ALIGNMENT, Memory, Storage, TooLargeError, Usage } from "./memory.js";
import { Pace } from "./pace.js";
import { Pipelines } from "./pipelines.js";
import { Program } from "./program.js";
import type { Tuning } from "./tuning.js";
import { Uploader } from "./uploader.js";

/** What the platform that supplied the adapter needs a say in. */
export interface Host {
  /** Wraps each wait for the GPU. */
  wait?<T>(result: Promise<T>): Promise<T>;
  /** Called once the device is destroyed. */
  release?(): void;
  /** Whether a GPU here says when its memory is full. Windows and macOS page it out instead, and crawl. */
  reportsOutOfMemory?: boolean;
}

/** With the weights beside it, this fits a card of 4 GB. WebGPU does not tell how much memory there is. */
const SCRATCH_BUDGET = 2 * 2 ** 30;

/** One GPU: ops append work to it, and reading a value runs what is pending. */
export class Device {
  /** @internal */
  readonly memory: Memory;
  /** @internal */
  readonly pipelines: Pipelines;
  /** @internal Workgroups a dimension. */
  gridLimit: number;
  /** @internal Bytes a binding. */
  bindingLimit: number;
  /** @internal Whether it says when its memory is full. A software adapter never does: the system just runs out. */
  readonly reportsOutOfMemory: boolean;
  /** @internal The bytes of working memory that a micro-batch is cut to. */
  scratchBudget: number;
  /** @internal FLOP a dispatch: half a second on a slow integrated GPU, where Windows allows two. */
  dispatchLimit: number = 5e10;
  /** @internal */
  readonly pace: Pace = new Pace();
  /** Told each time a kernel has compiled, while several compile side by side. */
  onCompile?: (done: number, total: number) => void;
  private pending: Dispatch[] = [];
  /** The storages made in the innermost scope or recording, if there is one. */
  private owned?: Storage[];
  private recording = false;
  private failure?: Error;
  private readonly uploader: Uploader;
  private readonly placeholders: { read: GPUBuffer; written: GPUBuffer };

  /** @internal */
  constructor(
    /** @internal */
    readonly gpu: GPUDevice,
    readonly adapter: AdapterFacts,
    /** @internal Ops consult it as they are recorded. */
    public tuning: Tuning,
    private readonly host: Host = {},
  ) {
    this.memory = new Memory(gpu);
    this.uploader = new Uploader(gpu);
    this.pipelines = new Pipelines(gpu);
    this.gridLimit = gpu.limits.maxComputeWorkgroupsPerDimension;
    this.bindingLimit = gpu.limits.maxStorageBufferBindingSize;
    this.reportsOutOfMemory = !!host.reportsOutOfMemory && !adapter.software;
    this.scratchBudget = this.reportsOutOfMemory ? Infinity : SCRATCH_BUDGET;
    const bytes = BINDING_ALIGNMENT * gpu.limits.maxStorageBuffersPerShaderStage;
    this.placeholders = { read: this.memory.create(bytes), written: this.memory.create(bytes) };
    gpu.addEventListener("uncapturederror", (event) => {
      event.preventDefault();
      this.failure ??= gpuFailure(event.error, this.memory.liveBytes);
    });
    void gpu.lost.then((info) => (this.failure ??= deviceLost(info)));
  }

  /** The type for what flows between a model's matrix products: f16 under mixed precision. */
  get activationType(): DType {
    return this.tuning.precision === "mixed" ? "f16" : "f32";
  }

  /** Appends one run of a kernel to what is pending, or to the program being compiled. */
  launch(kernel: Kernel, launch: Launch): void {
    const dispatch = prepareDispatch(kernel, launch);
    this.pending.push(...splitDispatch(dispatch, this.dispatchLimit));
    const written = dispatch.regions.filter((_, index) => kernel.buffers[index].written);
    for (const region of written) {
      const follower = region?.storage.follower;
      // The optimizers write both.
      if (follower && !written.some((other) => other?.storage === follower.storage))
        follower.refresh(region.offset, region.bytes);
    }
  }

  /** Records the ops that `build` calls. Its tensors share scratch memory, except those it keeps. */
  compile<Outputs>(build: () => Outputs): Program<Outputs> {
    const outer = { pending: this.pending, owned: this.owned, recording: this.recording };
    const owned: Storage[] = [];
    Object.assign(this, { pending: [], owned, recording: true });
    try {
      const outputs = build();
      return new Program(this, this.pending, owned, outputs);
    } catch (error) {
      for (const storage of owned) this.memory.free(storage);
      throw error;
    } finally {
      Object.assign(this, outer);
    }
  }

  /** Frees every tensor made while `work` runs, once it ends. Scopes nest, but must not overlap. */
  async scope<T>(work: () => T | Promise<T>): Promise<T> {
    const outer = this.owned;
    const owned: Storage[] = (this.owned = []);
    try {
      return await work();
    } finally {
      this.owned = outer;
      this.free(owned);
    }
  }

  /** Resolves when all work so far is done. */
  async finish(): Promise<void> {
    this.flush();
    await this.checkedWait(this.gpu.queue.onSubmittedWorkDone());
  }

  destroy(): void {
    this.gpu.destroy();
    this.host.release?.();
  }

  /** @internal With `zeroed`, it has its memory at once, and holds zeros. */
  createStorage(bytes: number, zeroed: boolean): Storage {
    const limit = this.gpu.limits.maxBufferSize;
    if (bytes > limit) throw new TooLargeError(`A tensor of ${bytes} bytes is over this device's ${limit}.`);
    const storage = new Storage(bytes, zeroed || !this.recording);
    if (zeroed) storage.buffer = this.memory.create(bytes);
    this.owned?.push(storage);
    return storage;
  }

  /** @internal Pending work may use them, so it goes first. */
  free(storages: Storage[]): void {
    try {
      this.flush();
    } finally {
      for (const storage of storages) this.memory.free(storage);
    }
  }

  /** @internal Submits what is pending. */
  flush(): void {
    if (this.recording || this.pending.length === 0) return;
    const program = new Program(this, this.pending.splice(0), [], undefined);
    try {
      program.run();
    } finally {
      program.dispose();
    }
  }

  /** @internal The pieces land end to end, after all earlier work, and the host does not wait for that. */
  write({ storage, offset, bytes }: Region, pieces: ArrayBufferView[]): void {
    this.flush();
    this.uploader.write(this.memory.bufferOf(storage), offset, pieces);
    storage.follower?.refresh(offset, bytes);
  }

  /** @internal Copies regions end to end, after all earlier work. The target has no f16 copy to keep up to date. */
  copy(regions: Region[], { storage, offset }: Region): void {
    this.flush();
    this.copyInto(this.memory.bufferOf(storage), offset, regions);
  }

  /** @internal Compiles the kernels of these dispatches, or of what is pending, side by side. */
  prepare(dispatches: Dispatch[] = this.pending): Promise<void> {
    const compiled = this.pipelines.prepare(dispatches, this.onCompile);
    return this.host.wait?.(compiled) ?? compiled;
  }

  /**
   * @internal Compiles these dispatches' kernels, and launches each with nothing to do, since lavapipe makes its
   * machine code only then. Once `stop` is aborted, it leaves the rest.
   */
  async warm(dispatches: Dispatch[], stop: AbortSignal): Promise<void> {
    await this.prepare(dispatches);
    for (const dispatch of this.pipelines.distinct(dispatches)) {
      if (stop.aborted) return;
      this.pending.push(idleCopyOf(dispatch));
      await this.finish();
    }
  }

  /** @internal The regions' bytes as they are after the work so far, in one round trip. */
  async read(regions: Region[]): Promise<ArrayBuffer[]> {
    if (this.recording) throw new InputError("A tensor cannot be read while a program is being compiled.");
    this.flush();
    let total = 0;
    const starts = regions.map(({ bytes }) => (total += bytes) - bytes);
    const staging = this.memory.create(total, Usage.mapRead | Usage.copyTarget);
    try {
      this.copyInto(staging, 0, regions);
      await this.checkedWait(staging.mapAsync(Usage.mapRead));
      const mapped = staging.getMappedRange();
      return regions.map(({ bytes }, index) => mapped.slice(starts[index], starts[index] + bytes));
    } finally {
      this.memory.destroy(staging);
    }
  }

  /** @internal Runs `allocate`, and throws a TooLargeError, with the device still usable, if memory ran out. */
  async reserve<T>(allocate: () => T): Promise<T> {
    this.flush();
    this.gpu.pushErrorScope("validation");
    this.gpu.pushErrorScope("out-of-memory");
    let errors: (GPUError | null)[];
    let result: T;
    try {
      result = allocate();
    } finally {
      errors = await Promise.all([this.gpu.popErrorScope(), this.gpu.popErrorScope()]);
    }
    const [exhausted, invalid] = errors;
    // An earlier failure, such as no room for the weights, is the cause of any that follow.
    if (this.failure) throw this.failure;
    if (exhausted) {
      const failure = outOfMemory(this.memory.liveBytes);
      this.memory.freeScratch();
      throw failure;
    }
    if (invalid) throw gpuFailure(invalid, this.memory.liveBytes);
    return result;
  }

  /** @internal Dawn gives back a destroyed buffer's memory only once some later work is done. */
  async reclaim(): Promise<void> {
    const encoder = this.gpu.createCommandEncoder();
    encoder.clearBuffer(this.placeholders.written);
    this.gpu.queue.submit([encoder.finish()]);
    await this.finish();
  }

  /** @internal Tries kernels that may not compile here. If they fail, the device stays usable. */
  async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    this.gpu.pushErrorScope("validation");
    this.gpu.pushErrorScope("internal");
    let errors: (GPUError | null)[];
    let result: T;
    try {
      result = await work();
    } finally {
      errors = await Promise.all([this.gpu.popErrorScope(), this.gpu.popErrorScope()]);
    }
    return errors.some((error) => error) ? undefined : result;
  }

  /** @internal Stands in for a buffer that a variant never touches. Written ranges may not overlap. */
  placeholder(index: number, written: boolean): GPUBufferBinding {
    const buffer = written ? this.placeholders.written : this.placeholders.read;
    return { buffer, offset: index * BINDING_ALIGNMENT, size: BINDING_ALIGNMENT };
  }

  private copyInto(target: GPUBuffer, start: number, regions: Region[]): void {
    const encoder = this.gpu.createCommandEncoder();
    for (const { storage, offset, bytes } of regions) {
      encoder.copyBufferToBuffer(this.memory.bufferOf(storage), offset, target, start, bytes);
      start += bytes;
    }
    this.gpu.queue.submit([encoder.finish()]);
  }

  /** WebGPU reports errors out of band, so each wait checks for one: no wrong value gets out. */
  private async checkedWait(done: Promise<unknown>): Promise<void> {
    const onDone = this.pace.watch();
    try {
      await (this.host.wait?.(done) ?? done);
    } catch (error) {
      throw this.failure ?? error;
    }
    if (this.failure) throw this.failure;
    onDone();
  }
}
