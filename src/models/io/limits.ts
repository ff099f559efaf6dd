// How large a model's files may be. Each is judged by its listed size, before it is read or downloaded.
import { InputError } from "../../errors.js";

const MIB = 2 ** 20;
const MOST_CONFIG_BYTES = 32 * MIB;
/** The most that Node reads from a file at once. */
const MOST_WEIGHT_BYTES = 2048 * MIB;

export function checkFileSize(path: string, size: number): void {
  const most = path.endsWith(".json") ? MOST_CONFIG_BYTES : MOST_WEIGHT_BYTES;
  if (size >= most)
    throw new InputError(
      `${path} has ${Math.ceil(size / MIB)} MiB, which is over the limit of ${most / MIB} MiB. Use a smaller model.`,
    );
}
