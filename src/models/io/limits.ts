// How large a model's files may be. Each is judged by its listed size, before it is read or downloaded.
import { InputError } from "../../errors.js";

const MIB = 2 ** 20;
const MOST_CONFIG_BYTES = 32 * MIB;
/** The most that Node reads from a file at once. */
const MOST_WEIGHT_BYTES = 2048 * MIB;
/** A training checkpoint may hold a second copy of the network, and the optimizer's state for one. */
const MOST_CHECKPOINT_BYTES = 8 * MOST_WEIGHT_BYTES;

/** For a file that is read whole. */
export function checkFileSize(path: string, size: number): void {
  check(path, size, path.endsWith(".json") ? MOST_CONFIG_BYTES : MOST_WEIGHT_BYTES);
}

/** For a file of which only the network is read. */
export function checkCheckpointSize(path: string, size: number): void {
  check(path, size, MOST_CHECKPOINT_BYTES);
}

export function checkWeightBytes(what: string, size: number): void {
  check(what, size, MOST_WEIGHT_BYTES);
}

function check(what: string, size: number, most: number): void {
  if (size < most) return;
  throw new InputError(
    `${what} has ${Math.ceil(size / MIB)} MiB, which is over the limit of ${most / MIB} MiB. Use a smaller model.`,
  );
}
