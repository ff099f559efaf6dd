/** The shape of one subgroup-matrix product, [M, K] × [K, N], which always accumulates in f32. */
export interface Fragment {
  operand: "f16" | "f32";
  M: number;
  N: number;
  K: number;
}

/** What the engine needs to know about an adapter, as far as the device was granted it. */
export interface AdapterFacts {
  name: string;
  vendor: string;
  /** Such as "rdna-3" or "xe-2lpg". It is empty for a chip that is newer than the WebGPU implementation. */
  architecture?: string;
  /** Whether it runs on the CPU. */
  software: boolean;
  f16: boolean;
  timestamps: boolean;
  /** The widest that a subgroup can be, where there are subgroups. */
  subgroupSize?: number;
  /** The narrowest, where a kernel may ask for that width. */
  fixedSubgroupSize?: number;
  /** The driver and its version, as far as the adapter tells. */
  driver?: string;
  fragments: Fragment[];
}

interface MatrixConfig extends Omit<Fragment, "operand"> {
  componentType: string;
  resultComponentType: string;
}

const MATRIX_FEATURE = "chromium-experimental-subgroup-matrix";
const FEATURES = ["shader-f16", "subgroups", "subgroup-size-control", "timestamp-query", MATRIX_FEATURE];
const LIMITS = [
  "maxBufferSize",
  "maxComputeWorkgroupStorageSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
] as const;
/** Some kernels keep 27 bits of a quad's index, which is this many bytes of f16. */
const LARGEST_BINDING = 2 ** 30;

/** @internal Asks for every feature and limit that some kernel can use. */
export function fullRequest(adapter: GPUAdapter): GPUDeviceDescriptor {
  return {
    requiredFeatures: FEATURES.filter((feature) => adapter.features.has(feature)) as GPUFeatureName[],
    requiredLimits: {
      ...Object.fromEntries(LIMITS.map((limit) => [limit, adapter.limits[limit]])),
      maxStorageBufferBindingSize: Math.min(adapter.limits.maxStorageBufferBindingSize, LARGEST_BINDING),
    },
  };
}

/** Dawn takes every adapter with Mesa's vendor id for a software one, and Apple's GPUs on Linux have it. */
const APPLE_ON_MESA = /^apple-/;

/** @internal Whether it runs on the CPU. */
export function isSoftware(info: GPUAdapterInfo): boolean {
  return (info.isFallbackAdapter || info.architecture === "software") && !APPLE_ON_MESA.test(info.device);
}

/** @internal */
export function describeAdapter({ info }: GPUAdapter, { features }: GPUDevice): AdapterFacts {
  const f16 = features.has("shader-f16");
  const { subgroupMatrixConfigs = [] } = info as { subgroupMatrixConfigs?: Iterable<MatrixConfig> };
  const software = isSoftware(info);
  // With registers of 512 bits, lavapipe still offers its matrices, and crashes on them.
  const hasMatrices = features.has(MATRIX_FEATURE) && !(software && info.subgroupMaxSize > 8);
  const fragments = [...(hasMatrices ? subgroupMatrixConfigs : [])].flatMap(
    ({ componentType: operand, resultComponentType, M, N, K }): Fragment[] => {
      // f16 accumulators overflow without a word.
      if (resultComponentType !== "f32") return [];
      return operand === "f32" || (operand === "f16" && f16) ? [{ operand, M, N, K }] : [];
    },
  );
  // wgpu gives a PCI number as the device.
  const device = /^\d*$/.test(info.device) ? info.description : info.device;
  const model = software ? info.description || info.architecture : device;
  return {
    name: model || `${info.vendor} ${info.architecture}`,
    vendor: APPLE_ON_MESA.test(info.device) ? "apple" : info.vendor,
    architecture: info.architecture,
    driver: info.description,
    software,
    f16,
    timestamps: features.has("timestamp-query"),
    subgroupSize: features.has("subgroups") ? info.subgroupMaxSize : undefined,
    fixedSubgroupSize: features.has("subgroup-size-control") ? info.subgroupMinSize : undefined,
    fragments,
  };
}
