import type { Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { Family } from "../definition.js";
import type { CnnArchitecture } from "../stored.js";
import { backboneNamed, BACKBONES } from "./backbones.js";

function meanOf(layers: Layers, map: Value): Value {
  return layers.globalAveragePool(map);
}

/** One backbone, the pooling of its last feature map, and a linear head. */
export const cnn: Family<CnnArchitecture> = {
  names: [...BACKBONES.keys()],
  settings: [],
  create: ({ name }, imageSize) => ({ family: "cnn", name, imageSize }),
  define({ name }) {
    const { featureMap, pool = meanOf, epsilon, weights, ...facts } = backboneNamed(name);
    const { cellSize } = facts;
    return {
      fineTuningRate: 2e-3,
      ...facts,
      backbone(layers, images, pass) {
        const own = layers.within("", epsilon);
        const map = featureMap(own, images);
        pass.onActivations?.(name, map);
        return { map, pooled: pool(own, map) };
      },
      pool: (layers, map) => pool(layers.within("", epsilon), map),
      named: { name },
      sizeNear: cellSize ? (size) => cellSize * Math.max(1, Math.round(size / cellSize)) : undefined,
      pretrained: weights && `hf:timm/${name}.${weights}`,
      title: name,
      methods: () => `the network was ${name}, as timm defines it`,
    };
  },
};
