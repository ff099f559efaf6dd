import { roundUp, Usage } from "./memory.js";

/** Below this, the queue's own staging memory is as fast. */
const FEWEST_BYTES = 2 ** 20;
/** One being filled, and two steps on their way. */
const MOST_BUFFERS = 3;

/**
 * @internal Sends batches of pixels through staging buffers that are used again. For a write of megabytes,
 * Dawn's queue takes fresh memory each time, which costs the host three times as much as the copy.
 */
export class Uploader {
  private readonly mapped: GPUBuffer[] = [];
  private buffers: number = 0;

  constructor(private readonly gpu: GPUDevice) {}

  /** Writes the pieces end to end, after all work submitted so far. Each is a multiple of 4 bytes. */
  write(target: GPUBuffer, offset: number, pieces: ArrayBufferView[]): void {
    const { gpu } = this;
    let bytes = 0;
    const starts = pieces.map(({ byteLength }) => (bytes += byteLength) - byteLength);
    const staging = bytes < FEWEST_BYTES || pieces.length === 1 ? undefined : this.take(bytes);
    if (!staging) {
      pieces.forEach(({ buffer, byteOffset, byteLength }, index) =>
        gpu.queue.writeBuffer(target, offset + starts[index], buffer, byteOffset, byteLength),
      );
      return;
    }

    const memory = new Uint8Array(staging.getMappedRange(0, bytes));
    pieces.forEach(({ buffer, byteOffset, byteLength }, index) =>
      memory.set(new Uint8Array(buffer, byteOffset, byteLength), starts[index]),
    );
    staging.unmap();
    const encoder = gpu.createCommandEncoder();
    encoder.copyBufferToBuffer(staging, 0, target, offset, bytes);
    gpu.queue.submit([encoder.finish()]);
    this.recycle(staging);
  }

  /** A buffer that is ready. If there is none, it orders one for next time. */
  private take(bytes: number): GPUBuffer | undefined {
    const staging = this.mapped.pop();
    if (staging && staging.size >= bytes) return staging;
    if (staging) {
      staging.destroy();
      this.buffers--;
    }
    // With room to spare, since crops vary.
    const size = roundUp(1.25 * bytes, FEWEST_BYTES);
    if (this.buffers < MOST_BUFFERS && size <= this.gpu.limits.maxBufferSize) {
      this.buffers++;
      this.recycle(this.gpu.createBuffer({ size, usage: Usage.mapWrite | Usage.copySource }));
    }
    return undefined;
  }

  private recycle(staging: GPUBuffer): void {
    // It fails only if the device has, which the next wait reports.
    staging.mapAsync(Usage.mapWrite).then(
      () => this.mapped.push(staging),
      () => {},
    );
  }
}
