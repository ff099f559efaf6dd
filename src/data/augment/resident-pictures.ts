// Pictures that stay on the device from one epoch to the next, so that a step uploads only where to crop them.
import { Tensor } from "../../autograd/tensor.js";
import type { Device } from "../../gpu/device.js";
import { TooLargeError } from "../../gpu/memory.js";
import type { Dataset, Picture } from "../dataset.js";

/** Where a device cannot say that its memory is full, this much is taken to be spare. */
const SAFE_BYTES = 2 ** 29;

/** A picture whose pixels are on the device. It has none on the host, so only a feed can use it. */
export interface ResidentPicture extends Picture {
  /** Its first pixel's place in `ResidentPictures.pixels`. */
  residentAt: number;
}

/** One buffer of pixels. Feeds stream other pictures through its start, and the rest fills as pictures are first used. */
export class ResidentPictures {
  private readonly kept = new Map<unknown, Map<string, ResidentPicture>>();

  private constructor(
    readonly pixels: Tensor,
    private used: number,
  ) {}

  /**
   * Takes room for `streamed` pixels, and for as many of the `wanted` as fit. Gives nothing if the device has no
   * room to spare.
   */
  static async reserve(
    device: Device,
    streamed: number,
    wanted: number,
  ): Promise<ResidentPictures | undefined> {
    const bytes = Math.min(device.bindingLimit, device.reportsOutOfMemory ? Infinity : SAFE_BYTES);
    const count = Math.min(streamed + wanted, 4 * Math.floor(bytes / 16));
    if (count <= streamed) return undefined;
    let pixels: Tensor | undefined;
    try {
      return await device.reserve(
        () => new ResidentPictures((pixels = Tensor.zeros(device, [count], "u32")), streamed),
      );
    } catch (error) {
      pixels?.dispose();
      if (error instanceof TooLargeError) return undefined;
      throw error;
    }
  }

  /** The same data, whose pictures move to the device as they are asked for, until it is full. */
  serving(dataset: Dataset): Dataset {
    const picture: Dataset["picture"] = async (sample, modality, view) => {
      if (!this.kept.has(sample)) this.kept.set(sample, new Map());
      const [views, name] = [this.kept.get(sample)!, `${modality} ${view}`];
      if (views.has(name)) return views.get(name)!;
      const onHost = await dataset.picture(sample, modality, view);
      const resident = views.get(name) ?? this.upload(onHost);
      if (resident) views.set(name, resident);
      return resident ?? onHost;
    };
    return { ...dataset, picture };
  }

  dispose(): void {
    this.pixels.dispose();
  }

  private upload({ width, height, pixels }: Picture): ResidentPicture | undefined {
    const residentAt = this.used;
    if (residentAt + width * height > this.pixels.columns) return undefined;
    this.used += width * height;
    this.pixels.device.write({ ...this.pixels, offset: 4 * residentAt, bytes: pixels.length }, [pixels]);
    return { width, height, pixels: new Uint8Array(), residentAt };
  }
}
