import type { Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { Family } from "../definition.js";
import type { CnnArchitecture } from "../stored.js";
import { backboneNamed, BACKBONES } from "./backbones.js";

/** One backbone, the mean of its last feature map, and a linear head. */
export const cnn: Family<CnnArchitecture> = {
  names: [...BACKBONES.keys()],
  settings: [],
  create: ({ name }, imageSize) => ({ family: "cnn", name, imageSize }),
  define({ name }) {
    const { featureMap, epsilon, weights, ...facts } = backboneNamed(name);
    const pool = (layers: Layers, map: Value): Value => layers.globalAveragePool(map);
    return {
      ...facts,
      backbone(layers, images, pass) {
        const map = featureMap(layers.within("", epsilon), images);
        pass.onActivations?.(name, map);
        return { map, pooled: pool(layers, map) };
      },
      pool,
      named: { name },
      fineTuningRate: 2e-3,
      pretrained: weights && `hf:timm/${name}.${weights}`,
      title: name,
      methods: () => `the network was ${name}, as timm defines it`,
    };
  },
};
