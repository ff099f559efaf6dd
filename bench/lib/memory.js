/** Counts the bytes of a GPUDevice's buffers from creation to destruction. */
export class BufferMeter {
  #liveBytes = 0;
  /** Undefined until a watched device makes a buffer. */
  peakBytes;

  /** Call it before anything is allocated. */
  watch = (gpuDevice) => {
    const createBuffer = gpuDevice.createBuffer.bind(gpuDevice);
    gpuDevice.createBuffer = (descriptor) => {
      const buffer = createBuffer(descriptor);
      const destroy = buffer.destroy.bind(buffer);
      buffer.destroy = () => {
        this.#liveBytes -= buffer.size;
        buffer.destroy = destroy;
        destroy();
      };
      this.#liveBytes += buffer.size;
      this.peakBytes = Math.max(this.peakBytes ?? 0, this.#liveBytes);
      return buffer;
    };
  };
}
