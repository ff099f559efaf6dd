import { InputError } from "../../errors.js";
import type { Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { Definition } from "../definition.js";
import { SIGNED_UNIT_RANGE, IMAGENET } from "../stored.js";
import { convnext, normalisedMean } from "./convnext.js";
import { densenet } from "./densenet.js";
import { efficientnetB0 } from "./efficientnet.js";
import { inceptionV3 } from "./inception.js";
import { inceptionResnetV2 } from "./inception-resnet.js";
import { basic, bottleneck, resnet } from "./resnet.js";
import { fullyConnected, vgg } from "./vgg.js";
import { xception } from "./xception.js";

/** From normalised images to the last feature map. Layers have timm's names. */
export type FeatureMap = (layers: Layers, images: Value) => Value;

type Facts = "pool" | "fineTuningRate" | "cellSize";

/** Unless it says otherwise, it pools by the mean, and is fine-tuned as a ResNet is. */
export interface Backbone
  extends Pick<Definition, "head" | "hidden" | "normalisation">, Partial<Pick<Definition, Facts>> {
  featureMap: FeatureMap;
  /** The epsilon of its batch norms. */
  epsilon?: number;
  /** timm's tag for its pretrained weights, if the Hub has any. */
  weights?: string;
}

const RESNET = { head: "fc", epsilon: 1e-5, normalisation: IMAGENET };
const DENSENET = { ...RESNET, head: "classifier" };
const INCEPTION = { head: "classif", epsilon: 1e-3, normalisation: SIGNED_UNIT_RANGE };
// With no batch norm to absorb large steps, these two need a lower rate.
const UNBATCHED = { head: "head.fc", normalisation: IMAGENET, fineTuningRate: 1e-4, cellSize: 32 };
const CONVNEXT = { ...UNBATCHED, pool: normalisedMean };
const VGG = { ...UNBATCHED, pool: fullyConnected };

/** By timm's names. */
export const BACKBONES: ReadonlyMap<string, Backbone> = new Map(
  Object.entries({
    convnext_tiny: { ...CONVNEXT, featureMap: convnext(96, [3, 3, 9, 3]), weights: "in12k_ft_in1k" },
    densenet121: { ...DENSENET, featureMap: densenet([6, 12, 24, 16]), weights: "tv_in1k" },
    densenet201: { ...DENSENET, featureMap: densenet([6, 12, 48, 32]), weights: "tv_in1k" },
    efficientnet_b0: { ...DENSENET, featureMap: efficientnetB0, weights: "ra_in1k" },
    inception_resnet_v2: { ...INCEPTION, featureMap: inceptionResnetV2, weights: "tf_in1k" },
    inception_v3: { ...INCEPTION, featureMap: inceptionV3, head: "fc", weights: "tv_in1k" },
    legacy_xception: { ...RESNET, featureMap: xception, normalisation: SIGNED_UNIT_RANGE },
    resnet18: { ...RESNET, featureMap: resnet(basic, [2, 2, 2, 2]), weights: "a1_in1k" },
    resnet50: { ...RESNET, featureMap: resnet(bottleneck, [3, 4, 6, 3]), weights: "a1_in1k" },
    vgg16: { ...VGG, featureMap: vgg([2, 2, 3, 3, 3]), weights: "tv_in1k" },
  }),
);

export function backboneNamed(name: string): Backbone {
  const backbone = BACKBONES.get(name);
  if (backbone) return backbone;
  throw new InputError(`There is no backbone "${name}". Use one of ${[...BACKBONES.keys()].join(", ")}.`);
}
