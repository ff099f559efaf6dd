import blurKernel from "#kernels/image/blur_rows.wgsl";
import jitterKernel from "#kernels/image/jitter_images.wgsl";
import { Tensor } from "../../autograd/tensor.js";
import type { FeedOutput } from "./augmentation-stage.js";
import { NO_JITTER, type Jitter } from "./jitter.js";

/** How many deviations the blur reaches. */
const REACH = 3;

/** Gives each image its own focus, colour and exposure. */
export class JitterStage {
  private readonly jitters: Tensor;
  private readonly size: number;

  /** `source` holds the images as RGBA bytes. */
  constructor(source: Tensor, { images, levels, normalisation }: FeedOutput) {
    const { device, rows: count } = images;
    const [batch, size] = images.shape;
    const jitters = (this.jitters = Tensor.zeros(device, [batch, 8]));
    this.size = size;

    const shared = { source, jitters, blurred_rows: Tensor.empty(device, [count, 4]) };
    device.launch(blurKernel, { bind: shared, params: { count, size }, threads: count });
    device.launch(jitterKernel, {
      bind: { ...shared, images, levels },
      params: { count, size, ...normalisation },
      constants: { KEEP_LEVELS: levels !== undefined },
      threads: count,
    });
  }

  /** One for each image, for the program's next run. */
  write(jitters: (Jitter | undefined)[]): void {
    const rows = jitters.flatMap(({ hueDegrees, saturation, gamma, detail, blur } = NO_JITTER) => {
      const sigma = blur * this.size;
      const radius = Math.min(Math.ceil(REACH * sigma), this.size - 1);
      // With no blur the radius is 0, and any deviation but 0 will do.
      return [hueDegrees / 60, saturation, gamma, detail, sigma || 1, radius, 0, 0];
    });
    this.jitters.write(rows);
  }
}
