import {
  FIRST_BUFFER_BINDING,
  GRID_BINDING,
  PARAMS_BINDING,
  specialise,
  type Kernel,
  type Variant,
} from "./kernel.js";

const COMPUTE_STAGE = 4;

export interface Pipeline {
  pipeline: GPUComputePipeline;
  layout: GPUBindGroupLayout;
}

interface Wanted {
  kernel: Kernel;
  variant: Variant;
}

/** Compiles each variant of a kernel once. */
export class Pipelines {
  /** Off, a driver's dumps of its machine code come out whole, one kernel after another. */
  sideBySide: boolean = true;
  private readonly cache = new Map<string, Pipeline>();
  private readonly ids = new Map<Kernel | string, number>();

  constructor(private readonly gpu: GPUDevice) {}

  get(kernel: Kernel, variant: Variant): Pipeline {
    const key = this.keyOf(kernel, variant);
    if (!this.cache.has(key)) {
      const { descriptor, layout } = this.describe(kernel, variant);
      this.cache.set(key, { pipeline: this.gpu.createComputePipeline(descriptor), layout });
    }
    return this.cache.get(key)!;
  }

  /** Compiles the missing ones side by side, since some drivers take seconds for each. */
  async prepare(wanted: Wanted[], onProgress?: (done: number, total: number) => void): Promise<void> {
    if (!this.sideBySide) return;
    const missing = [...this.byKey(wanted)].filter(([key]) => !this.cache.has(key));
    let done = 0;
    const compilations = missing.map(async ([key, { kernel, variant }]) => {
      const { descriptor, layout } = this.describe(kernel, variant);
      // One that fails is compiled again by get(), whose error is reported like any other.
      const pipeline = await this.gpu.createComputePipelineAsync(descriptor).catch(() => undefined);
      if (pipeline) this.cache.set(key, { pipeline, layout });
      onProgress?.(++done, missing.length);
    });
    await Promise.all(compilations);
  }

  /** One of those that share each pipeline. */
  distinct<Item extends Wanted>(items: Item[]): Item[] {
    return [...this.byKey(items).values()];
  }

  private byKey<Item extends Wanted>(items: Item[]): Map<string, Item> {
    return new Map(items.map((item) => [this.keyOf(item.kernel, item.variant), item]));
  }

  private keyOf(kernel: Kernel, { constants, include, subgroupSize, dropped }: Variant): string {
    return JSON.stringify([
      constants,
      subgroupSize,
      dropped,
      [kernel, ...include].map((part) => this.idOf(part)),
    ]);
  }

  private idOf(part: Kernel | string): number {
    const id = this.ids.get(part) ?? this.ids.size;
    this.ids.set(part, id);
    return id;
  }

  private describe(
    kernel: Kernel,
    variant: Variant,
  ): { descriptor: GPUComputePipelineDescriptor; layout: GPUBindGroupLayout } {
    const slot = (binding: number, type: GPUBufferBindingType): GPUBindGroupLayoutEntry => ({
      binding,
      visibility: COMPUTE_STAGE,
      buffer: { type },
    });
    const layout = this.gpu.createBindGroupLayout({
      entries: [
        slot(GRID_BINDING, "uniform"),
        slot(PARAMS_BINDING, "uniform"),
        ...kernel.buffers.flatMap(({ name, written }, index) =>
          variant.dropped?.includes(name)
            ? []
            : slot(FIRST_BUFFER_BINDING + index, written ? "storage" : "read-only-storage"),
        ),
      ],
    });
    const label = kernel.name;
    const descriptor = {
      label,
      layout: this.gpu.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: this.gpu.createShaderModule({ label, code: specialise(kernel, variant) }) },
    };
    return { descriptor, layout };
  }
}
