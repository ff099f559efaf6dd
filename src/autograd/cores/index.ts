import type { Device } from "../../gpu/device.js";
import type { Core } from "../../gpu/tuning.js";
import type { KernelCore } from "./core.js";
import { matrix } from "./matrix.js";
import { portable } from "./portable.js";
import { wide } from "./wide.js";

export const KERNEL_CORES: Record<Core, KernelCore> = { portable, matrix, wide };

export function coreOf({ tuning }: Device): KernelCore {
  return KERNEL_CORES[tuning.core];
}
