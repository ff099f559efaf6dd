import { TooLargeError } from "./memory.js";

export function outOfMemory(bytes: number): TooLargeError {
  return new TooLargeError(
    `The GPU has too little free memory for the ${Math.ceil(bytes / 1e6)} MB that this needs at least. Close other programs that use it, if there are any.`,
  );
}

/** `liveBytes` counts the buffers asked for so far. */
export function gpuFailure(error: GPUError, liveBytes: number): Error {
  // WebGPU's classes are not globals on Dawn.
  if (error.constructor.name === "GPUOutOfMemoryError") return outOfMemory(liveBytes);
  return new Error(`The GPU reported an error: ${error.message}`);
}

export class DeviceLostError extends Error {
  override name = "DeviceLostError";
}

export function deviceLost({ message }: GPUDeviceLostInfo): DeviceLostError {
  // Dawn goes on with a trace through its own source.
  const [cause] = message.trim().split("\n");
  return new DeviceLostError(
    `The GPU was lost (${cause}), as it is when its driver restarts or the computer sleeps. What was saved before is whole. Start again to go on from there.`,
  );
}
