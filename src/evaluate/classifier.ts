import type { ViewPreprocessing, Picture } from "../data/dataset.js";
import { evaluationView } from "../data/images/views.js";
import { InputError, option } from "../errors.js";
import type { Device } from "../gpu/device.js";
import { loadNetwork, type Network } from "../models/network.js";
import type { StoredModel } from "../models/stored.js";
import { MOST_VIEWS, Predictor, type Prediction } from "./predictor.js";

export function preprocessingOf({
  architecture,
  preprocessing,
}: Pick<StoredModel, "architecture" | "preprocessing">): ViewPreprocessing {
  return { ...preprocessing, imageSize: architecture.imageSize };
}

/** A picture as a program may hold it: a canvas gives its pixels as a Uint8ClampedArray. */
export interface PictureLike extends Omit<Picture, "pixels"> {
  pixels: Uint8Array | Uint8ClampedArray;
}

/** A stored model on a device, ready to predict. */
export class Classifier {
  readonly classes: string[];
  /** @internal */
  readonly predictor: Predictor;
  private readonly preprocessing: ViewPreprocessing;

  private constructor(
    private readonly network: Network,
    model: StoredModel,
    { views, earlyFeatures }: { views: number; earlyFeatures?: boolean },
  ) {
    this.classes = model.classes;
    this.preprocessing = preprocessingOf(model);
    this.predictor = new Predictor(
      network,
      model.preprocessing,
      model.classes.length > 0,
      views,
      earlyFeatures,
    );
  }

  /** With `views`, each prediction is the mean over that many flips and turns of its picture, up to 8. */
  static async load(
    device: Device,
    model: StoredModel,
    options: {
      views?: number;
      /** @internal */
      earlyFeatures?: boolean;
    } = {},
  ): Promise<Classifier> {
    const { views = 1 } = options;
    if (!Number.isInteger(views) || views < 1 || views > MOST_VIEWS)
      throw new InputError(
        `${option("views")}: must be a whole number from 1 to ${MOST_VIEWS}, and is ${String(views)}.`,
      );
    return new Classifier(await loadNetwork(device, model), model, { ...options, views });
  }

  /** Takes pictures of any size, and resizes and crops them as the model expects. */
  async predict(pictures: PictureLike[]): Promise<Prediction[]> {
    if (!Array.isArray(pictures)) throw new InputError("predict takes an array of pictures.");
    return this.predictor.predict(pictures.map(checkedPicture), (each) =>
      evaluationView(each, this.preprocessing),
    );
  }

  dispose(): void {
    this.predictor.dispose();
    this.network.parameters.dispose();
  }
}

function checkedPicture(picture: PictureLike, index: number): Picture {
  const { width, height, pixels } = picture ?? {};
  if (![width, height].every((side) => Number.isInteger(side) && side > 0))
    throw new InputError(`Picture ${index} needs a width and a height of 1 or more whole pixels.`);
  if (!ArrayBuffer.isView(pixels) || pixels.BYTES_PER_ELEMENT !== 1)
    throw new InputError(`Picture ${index} needs its pixels as a Uint8Array or a Uint8ClampedArray.`);
  if (pixels.length !== 4 * width * height) {
    throw new InputError(
      `Picture ${index} has ${pixels.length} bytes, but ${width} × ${height} pixels of RGBA take ${4 * width * height}.`,
    );
  }
  return { width, height, pixels: new Uint8Array(pixels.buffer, pixels.byteOffset, pixels.length) };
}
