import { InputError } from "../errors.js";

// The WebGPU constants are not globals on Dawn, so their values stand here.
export const Usage = {
  mapRead: 1,
  mapWrite: 2,
  copySource: 4,
  copyTarget: 8,
  uniform: 64,
  storage: 128,
  query: 512,
};

/** What every adapter accepts as the offset of a binding. */
export const BINDING_ALIGNMENT: number = 256;

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

/** A tensor or a program does not fit this device. */
export class TooLargeError extends Error {
  override name = "TooLargeError";
}

/** A virtual buffer. A kept one has memory of its own; the others borrow scratch while a program runs. */
export class Storage {
  freed: boolean = false;
  /** @internal */
  buffer?: GPUBuffer;
  /** @internal Another storage that follows this one's values, and the way to bring a range of it up to date. */
  follower?: { storage: Storage; refresh(offset: number, bytes: number): void };

  constructor(
    /** It can grow until it has a buffer. */
    public bytes: number,
    public kept: boolean,
  ) {}
}

/** @internal Creates a device's buffers and counts their bytes. */
export class Memory {
  liveBytes: number = 0;
  peakBytes: number = 0;
  /** Fills memory with NaN before kernels first write it, so that tests see what they miss. */
  poison: boolean = false;
  /** Changes when scratch buffers are replaced, after which programs must bind again. */
  scratchGeneration: number = 0;
  private scratch: GPUBuffer[] = [];

  constructor(private readonly gpu: GPUDevice) {}

  create(size: number, usage: number = Usage.storage | Usage.copySource | Usage.copyTarget): GPUBuffer {
    this.liveBytes += size;
    this.peakBytes = Math.max(this.peakBytes, this.liveBytes);
    return this.gpu.createBuffer({ size, usage });
  }

  destroy(buffer: GPUBuffer): void {
    this.liveBytes -= buffer.size;
    buffer.destroy();
  }

  /** A kept storage's buffer, made at first use. */
  bufferOf(storage: Storage): GPUBuffer {
    if (storage.freed) throw new InputError("This tensor has been disposed of, or its scope has ended.");
    if (!storage.kept)
      throw new InputError("This tensor lives only inside its program. Call keep() on it there.");
    return (storage.buffer ??= this.createOutput(storage.bytes));
  }

  free(storage: Storage): void {
    if (storage.buffer) this.destroy(storage.buffer);
    storage.buffer = undefined;
    storage.freed = true;
    if (storage.follower) this.free(storage.follower.storage);
  }

  /** Programs run one after another, so all of them share these buffers, which grow to fit each. */
  reserveScratch(sizes: number[]): GPUBuffer[] {
    sizes.forEach((size, slot) => {
      const current = this.scratch.at(slot);
      if (current && current.size >= size) return;
      if (current) {
        this.destroy(current);
        this.scratchGeneration++;
      }
      this.scratch[slot] = this.createOutput(size);
    });
    return this.scratch;
  }

  /** Programs that run again will take what they need anew. */
  freeScratch(): void {
    for (const buffer of this.scratch.splice(0)) this.destroy(buffer);
    this.scratchGeneration++;
  }

  private createOutput(bytes: number): GPUBuffer {
    const buffer = this.create(bytes);
    if (this.poison) this.gpu.queue.writeBuffer(buffer, 0, new Uint8Array(bytes).fill(0xff));
    return buffer;
  }
}
