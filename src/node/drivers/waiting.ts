import { setImmediate } from "node:timers/promises";

const NAP_MS = 0.5;
const neverWoken = new Int32Array(new SharedArrayBuffer(4));

/**
 * Dawn polls in a tight loop while a result is awaited, which takes a whole core from a software
 * adapter. Short naps between the polls give it back.
 */
export async function napUntil<T>(result: Promise<T>): Promise<T> {
  let settled = false;
  const finish = (): void => void (settled = true);
  result.then(finish, finish);
  for (await setImmediate(); !settled; await setImmediate()) Atomics.wait(neverWoken, 0, 0, NAP_MS);
  return result;
}
