// A backbone of the user's own, made from a Module, under a linear head.
import { formatShape } from "../../autograd/tensor.js";
import { InputError, option } from "../../errors.js";
import { runLayers } from "../../nn/layer-list.js";
import type { Layers } from "../../nn/layers.js";
import type { Module } from "../../nn/module.js";
import type { Value } from "../../nn/ops.js";
import { outline } from "../../nn/outline.js";
import { counted } from "../../phrases.js";
import type { Family, NamedArchitecture } from "../definition.js";
import { SIGNED_UNIT_RANGE, type CustomArchitecture } from "../stored.js";

export const CUSTOM = "custom";

/** What a recipe says of a module that is to be its backbone. */
export function asBackbone(module: Module): { architecture: NamedArchitecture; imageSize: number } {
  const [height, width, channels, ...others] = module.input;
  if (height === width && channels === 3 && others.length === 0)
    return { architecture: { name: CUSTOM, layers: module.layerList() }, imageSize: height };
  throw new InputError(
    `${option("backbone")} must take images of [size, size, 3], not ${formatShape(module.input)}.`,
  );
}

/** A feature map is averaged over its pixels, and tokens over their number. */
function pool(layers: Layers, output: Value): Value {
  if (output.shape.length === 4) return layers.globalAveragePool(output);
  const features = layers.fullPrecision(output);
  return output.shape.length === 3 ? layers.mean(features, 1) : features;
}

/** What is wrong with it, if anything, and the place of its last square feature map, which Grad-CAM reads. */
function survey({ layers: list, imageSize }: CustomArchitecture): { problem?: string; lastMap?: number } {
  let lastMap = 0;
  const note = ({ shape }: Value, place: number): void => {
    if (shape.length === 4 && shape[1] === shape[2] && shape[1] > 1) lastMap = place;
  };
  try {
    const { fits, output } = outline([imageSize, imageSize, 3], (layers, images) =>
      runLayers(list, layers, images, note),
    );
    if (!fits)
      return {
        problem: `its layers do not fit images of ${imageSize} px. Use the size that the module was made for.`,
      };
    if (output.shape[0] === 1 && [2, 3, 4].includes(output.shape.length)) return { lastMap };
    return {
      problem: `its last layer gives ${formatShape(output.shape)} for one image. End with features, tokens or a feature map.`,
    };
  } catch {
    return { problem: "its list of layers is damaged. Put back the file that the run wrote." };
  }
}

export const custom: Family<CustomArchitecture> = {
  names: [CUSTOM],
  settings: ["layers"],
  create({ layers }, imageSize) {
    if (layers) return { family: CUSTOM, name: CUSTOM, imageSize, layers };
    throw new InputError(
      `A custom network comes from a program, which gives a Module as ${option("backbone")}.`,
    );
  },
  define(architecture) {
    const { layers: list, imageSize } = architecture;
    const { problem, lastMap } = survey(architecture);
    const title = `a custom network of ${counted(list.length, "layer")}`;
    return {
      backbone(layers, images, pass) {
        const output = runLayers(list, layers.within("backbone."), images, (value, place) => {
          if (place === lastMap) pass.onActivations?.(CUSTOM, value);
        });
        return { map: output, pooled: pool(layers, output) };
      },
      pool,
      head: "head",
      named: { name: CUSTOM, layers: list },
      problem,
      normalisation: SIGNED_UNIT_RANGE,
      fineTuningRate: 2e-3,
      sizeNear: () => imageSize,
      title,
      methods: () => `the network was ${title}, under a linear classifier`,
    };
  },
};
