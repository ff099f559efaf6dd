import cropKernel from "#kernels/image/crop_images.wgsl";
import { Tensor } from "../../autograd/tensor.js";
import type { Device } from "../../gpu/device.js";
import type { Preprocessing } from "../../models/stored.js";
import type { Picture } from "../dataset.js";
import type { Crop } from "./crops.js";
import { AugmentationStage, type FeedOutput } from "./augmentation-stage.js";
import { JitterStage } from "./jitter-stage.js";
import type { ResidentPicture, ResidentPictures } from "./resident-pictures.js";
import { standardiseImages } from "./standardise.js";

export interface FeedOptions extends Pick<
  Preprocessing,
  "interpolation" | "mean" | "std" | "clahe" | "standardise"
> {
  imageSize: number;
  /** The most pixels in any picture that will be written. */
  largestPicture: number;
  /** Whether crops may have an `augmentation`. */
  augmentations?: boolean;
  /** Whether they may have a `jitter`. */
  jitter?: boolean;
  /** Pictures that are on the device already. The start of their buffer must have room for a batch of others. */
  resident?: ResidentPictures;
}

/** The start of a program: bytes go in, and the network's normalised input comes out. */
export class ImageFeed {
  /** [count, imageSize, imageSize, 3] */
  readonly images: Tensor;
  private readonly pixels: Tensor;
  private readonly crops: Tensor;
  private readonly augmentations?: AugmentationStage;
  private readonly jitter?: JitterStage;

  constructor(device: Device, count: number, options: FeedOptions) {
    const { imageSize: size, mean, std, clahe, augmentations, jitter, standardise } = options;
    this.pixels = options.resident?.pixels ?? Tensor.zeros(device, [count * options.largestPicture], "u32");
    this.crops = Tensor.zeros(device, [count, 8], "u32");
    const images = (this.images = Tensor.empty(device, [count, size, size, 3], device.activationType));
    const normalisation = {
      mean_red: mean[0],
      mean_green: mean[1],
      mean_blue: mean[2],
      std_red: std[0],
      std_green: std[1],
      std_blue: std[2],
    };

    // Each stage but the last also leaves its pixels as bytes, for the next to start from.
    let stagesLeft = [clahe, augmentations, jitter, standardise].filter(Boolean).length;
    let levels: Tensor | undefined;
    const nextOutput = (): FeedOutput => {
      levels = stagesLeft-- > 0 ? Tensor.empty(device, [images.rows], "u32") : undefined;
      return { images, levels, normalisation };
    };

    nextOutput();
    device.launch(cropKernel, {
      bind: { pixels: this.pixels, crops: this.crops, images, levels },
      params: { count: images.rows, size, ...normalisation },
      constants: { BICUBIC: options.interpolation === "bicubic", KEEP_LEVELS: levels !== undefined },
      threads: images.rows,
    });
    if (clahe) {
      const stage = new AugmentationStage(levels!, nextOutput(), { canny: false });
      stage.write(Array.from({ length: count }, () => ({ kind: "clahe", clipLimit: clahe })));
    }
    if (augmentations) this.augmentations = new AugmentationStage(levels!, nextOutput(), { canny: true });
    if (jitter) this.jitter = new JitterStage(levels!, nextOutput());
    if (standardise) standardiseImages(levels!, nextOutput(), standardise);
  }

  /** For the program's next run, uploads where each crop is and, unless its picture is resident, the rows that it covers. */
  write(crops: Crop[]): void {
    const augmentations = crops.map(({ augmentation }) => augmentation);
    if (this.augmentations) this.augmentations.write(augmentations);
    else if (augmentations.some(Boolean))
      throw new Error("A crop has an augmentation, but its feed was made without `augmentations`.");
    this.jitter?.write(crops.map(({ jitter }) => jitter));

    const rows: Uint8Array[] = [];
    let streamed = 0;
    const places = crops.flatMap(({ picture, box, flip, turns = 0 }) => {
      const { width, pixels, residentAt } = picture as Partial<ResidentPicture> & Picture;
      const start = residentAt === undefined ? streamed : residentAt + box.y * width;
      if (residentAt === undefined) {
        rows.push(pixels.subarray(4 * box.y * width, 4 * (box.y + box.height) * width));
        streamed += box.height * width;
      }
      return [start + box.x, width, Number(flip), turns, box.width, box.height, 0, 0];
    });
    this.pixels.device.write(this.pixels, rows);
    this.crops.write(places);
  }
}
