import { add, softmax } from "../autograd/ops/index.js";
import { verifyKernels } from "../autograd/self-test.js";
import { copyInto, Tensor } from "../autograd/tensor.js";
import { InputError } from "../errors.js";
import { Device } from "../gpu/device.js";
import { deviceOps } from "../nn/device-ops.js";
import { createLayers, type Layers } from "../nn/layers.js";
import { Parameters } from "../nn/parameters.js";
import { priorOffsets } from "./calibration.js";
import { givenOnly } from "./covariates.js";
import { featuresOf, logitsOf, type Definition, type Encoding, type Pass } from "./definition.js";
import { definitionOf } from "./families.js";
import { checkModel } from "./io/checks.js";
import type { Architecture, StoredModel } from "./stored.js";
import { resizeModel } from "./vit/resize.js";

export interface DevicePass extends Pass {
  /** Set in training: each image's random bits for dropout. Batch norm then uses the batch's statistics. */
  keys?: Tensor;
}

/** A classifier of any architecture, on a device. Under mixed precision, all after the backbone is in f32. */
export interface Network {
  readonly architecture: Architecture;
  readonly definition: Definition;
  readonly parameters: Parameters;
  /** Takes normalised images, [images, size, size, 3]. */
  backbone(images: Tensor, pass?: DevicePass): Encoding<Tensor>;
  /** From a last feature map, which may be another network's, to what the head reads: [images, width]. */
  pool(map: Tensor): Tensor;
  /** The backbone's pooled output alone, which may take less work: [images, width]. */
  pooled(this: void, images: Tensor, pass?: DevicePass): Tensor;
  neck(this: void, pooled: Tensor, pass?: DevicePass): Tensor;
  /** The backbone and then the neck: [images, width]. */
  features(images: Tensor, pass?: DevicePass): Tensor;
  logits(features: Tensor, pass?: DevicePass): Tensor;
  /** The softmax, as the model's decision calibrates it. It has no gradient. */
  probabilities(logits: Tensor): Tensor;
}

export function createNetwork(
  architecture: Architecture,
  parameters: Parameters,
  { temperature = 1, offsets }: { temperature?: number; offsets?: number[] } = {},
): Network {
  const definition = definitionOf(architecture);
  const layersFor = ({ keys }: DevicePass): Layers => createLayers(deviceOps(parameters, keys));
  const network: Network = {
    architecture,
    definition,
    parameters,
    backbone: (images, pass = {}) => definition.backbone(layersFor(pass), images, pass) as Encoding<Tensor>,
    pool(map) {
      if (!definition.pool) throw new InputError(`There is no single feature map in ${definition.title}.`);
      return network.neck(definition.pool(layersFor({}), map) as Tensor);
    },
    pooled: (images, pass) => network.backbone(images, { ...pass, skipsLastPatches: true }).pooled,
    neck: (pooled, pass = {}) => featuresOf(definition, layersFor(pass), pooled, pass) as Tensor,
    features: (images, pass) => network.neck(network.pooled(images, pass), pass),
    logits(features, pass = {}) {
      const [classCount] = parameters.get(`${definition.head}.weight`).shape;
      return logitsOf(definition, layersFor(pass), features, { ...pass, classCount }) as Tensor;
    },
    probabilities(logits) {
      const tempered = copyInto(logits.like(), logits, { scale: 1 / temperature });
      if (!offsets) return softmax(tempered);
      const rows = Array.from({ length: logits.rows }, () => offsets);
      return softmax(add(tempered, Tensor.from(logits.device, logits.shape, rows.flat())));
    },
  };
  return network;
}

/** A stored model on a device, with every weight frozen. */
export async function loadNetwork(device: Device, model: StoredModel): Promise<Network> {
  if (!(device instanceof Device)) throw new InputError("The device must be one that openDevice gave.");
  if (model?.pooling)
    throw new InputError(
      "This model answers for a whole case, and not for one picture. Run it with the predict job.",
    );
  checkModel(model);
  await verifyKernels(device);
  const { weights } = await resizeModel(device, model, model.architecture.imageSize);
  const parameters = new Parameters(device, weights, { frozen: () => true });
  const images = givenOnly("images", model);
  return createNetwork(model.architecture, parameters, { ...images.decision, offsets: priorOffsets(images) });
}
