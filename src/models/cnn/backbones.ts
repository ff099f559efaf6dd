import type { Normalisation } from "../stored.js";
import { densenet } from "./densenet.js";
import { inceptionResnetV2 } from "./inception-resnet.js";
import type { Definition } from "./layers.js";
import { basic, bottleneck, resnet } from "./resnet.js";
import { xception } from "./xception.js";

export interface Backbone {
  define: Definition;
  /** timm's name for its classifier. */
  head: string;
  epsilon: number;
  /** For training from random weights. Pretrained ones bring their own. */
  normalisation: Normalisation;
  /** Where `--init pretrained` finds it. */
  pretrained?: string;
}

const IMAGENET: Normalisation = { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };
const HALVES: Normalisation = { mean: [0.5, 0.5, 0.5], std: [0.5, 0.5, 0.5] };
const RESNET = { head: "fc", epsilon: 1e-5, normalisation: IMAGENET };
const DENSENET = { ...RESNET, head: "classifier" };

/** By timm's names. */
export const BACKBONES: ReadonlyMap<string, Backbone> = new Map(
  Object.entries({
    densenet121: {
      ...DENSENET,
      define: densenet([6, 12, 24, 16]),
      pretrained: "hf:timm/densenet121.tv_in1k",
    },
    densenet201: {
      ...DENSENET,
      define: densenet([6, 12, 48, 32]),
      pretrained: "hf:timm/densenet201.tv_in1k",
    },
    inception_resnet_v2: {
      define: inceptionResnetV2,
      head: "classif",
      epsilon: 1e-3,
      normalisation: HALVES,
      pretrained: "hf:timm/inception_resnet_v2.tf_in1k",
    },
    legacy_xception: { define: xception, head: "fc", epsilon: 1e-5, normalisation: HALVES },
    resnet18: { ...RESNET, define: resnet(basic, [2, 2, 2, 2]), pretrained: "hf:timm/resnet18.a1_in1k" },
    resnet50: { ...RESNET, define: resnet(bottleneck, [3, 4, 6, 3]), pretrained: "hf:timm/resnet50.a1_in1k" },
  }),
);
