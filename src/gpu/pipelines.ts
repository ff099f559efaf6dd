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

/** Compiles each variant of a kernel once. */
export class Pipelines {
  private readonly cache = new Map<Kernel, Map<string, Pipeline>>();
  private readonly snippetIds = new Map<string, number>();

  constructor(private readonly gpu: GPUDevice) {}

  get(kernel: Kernel, variant: Variant): Pipeline {
    const variants = this.cache.get(kernel) ?? new Map<string, Pipeline>();
    const key = JSON.stringify([variant.constants, variant.include.map((text) => this.idOf(text))]);
    const pipeline = variants.get(key) ?? this.compile(kernel, variant);
    this.cache.set(kernel, variants.set(key, pipeline));
    return pipeline;
  }

  private idOf(snippet: string): number {
    const id = this.snippetIds.get(snippet) ?? this.snippetIds.size;
    this.snippetIds.set(snippet, id);
    return id;
  }

  private compile(kernel: Kernel, variant: Variant): Pipeline {
    const slot = (binding: number, type: GPUBufferBindingType): GPUBindGroupLayoutEntry => ({
      binding,
      visibility: COMPUTE_STAGE,
      buffer: { type },
    });
    const layout = this.gpu.createBindGroupLayout({
      entries: [
        slot(GRID_BINDING, "uniform"),
        slot(PARAMS_BINDING, "uniform"),
        ...kernel.buffers.map(({ written }, index) =>
          slot(FIRST_BUFFER_BINDING + index, written ? "storage" : "read-only-storage"),
        ),
      ],
    });
    const label = kernel.name;
    const pipeline = this.gpu.createComputePipeline({
      label,
      layout: this.gpu.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: this.gpu.createShaderModule({ label, code: specialise(kernel, variant) }) },
    });
    return { pipeline, layout };
  }
}
