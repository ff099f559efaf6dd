// The seeded inputs that every engine is given.
import { Random } from "../../dist/random.js";
import { LAYERS } from "./resnet.js";

/** Uniform, with the given mean and standard deviation. */
function noise(name, shape, deviation, mean = 0) {
  const random = new Random(name);
  const reach = Math.sqrt(3) * deviation;
  const values = new Float32Array(shape.reduce((product, size) => product * size));
  for (let index = 0; index < values.length; index++)
    values[index] = random.uniform(mean - reach, mean + reach);
  return { shape, values };
}

export function attentionInputs({ images, tokens, heads, headSize }) {
  return {
    qkv: noise("qkv", [images, tokens, 3, heads, headSize], 1).values,
    outputGradient: noise("output gradient", [images, tokens, heads, headSize], 1).values,
  };
}

/** A ViT and its SAM layers, under timm's names. No bias is 0 and no gain 1, so none can be left out unseen. */
export function vitWeights({ imageSize, patchSize, width, depth, mlpWidth }, classes) {
  const weights = new Map();
  const add = (name, shape, deviation = 0.02, mean = 0) =>
    weights.set(name, noise(name, shape, deviation, mean));
  const addLayer = (name, shape, deviation, mean) => {
    add(`${name}.weight`, shape, deviation, mean);
    add(`${name}.bias`, [shape[0]]);
  };
  const addNorm = (name) => addLayer(name, [width], 0.02, 1);

  add("cls_token", [1, 1, width]);
  add("pos_embed", [1, (imageSize / patchSize) ** 2 + 1, width]);
  addLayer("patch_embed.proj", [width, 3, patchSize, patchSize]);
  for (let block = 0; block < depth; block++) {
    addNorm(`blocks.${block}.norm1`);
    addLayer(`blocks.${block}.attn.qkv`, [3 * width, width]);
    addLayer(`blocks.${block}.attn.proj`, [width, width]);
    addNorm(`blocks.${block}.norm2`);
    addLayer(`blocks.${block}.mlp.fc1`, [mlpWidth, width]);
    addLayer(`blocks.${block}.mlp.fc2`, [width, mlpWidth]);
  }
  addNorm("norm");
  addLayer("head", [classes, width]);
  // Large enough that the response maps are not flat, which would make the local loss vanish.
  for (const name of ["sam.q", "sam.k"]) addLayer(name, [width, width], width ** -0.5);
  return weights;
}

/** Images are channels last, and the weight is in timm's layout. */
export function convolutionInputs({ images, side, channels, outputs, size, stride, depthwise }) {
  return {
    x: noise("x", [images, side, side, channels], 1),
    weight: noise("weight", [outputs, depthwise ? 1 : channels, ...size], 0.05),
    dy: noise("dy", [images, side / stride, side / stride, outputs], 1),
  };
}

/** ResNet-18 under timm's names, with its running statistics. */
export function resnetWeights(classes) {
  const weights = new Map();
  const add = (name, ...settings) => weights.set(name, noise(name, ...settings));
  for (const { name, norm, channels, outputs, size } of LAYERS) {
    add(`${name}.weight`, [outputs, channels, ...size], Math.sqrt(2 / (channels * size[0] * size[1])));
    for (const [part, mean] of Object.entries({ weight: 1, bias: 0, running_mean: 0, running_var: 1 }))
      add(`${norm}.${part}`, [outputs], 0.02, mean);
  }
  add("fc.weight", [classes, LAYERS.at(-1).outputs], 0.02);
  add("fc.bias", [classes], 0.02);
  return weights;
}

/** RGBA noise, with a brightness of its own in each channel of each image. */
export function noisyPixels(images, imageSize) {
  const random = new Random("pixels");
  const levels = Array.from({ length: images * 4 }, () => random.below(64));
  return new Uint8Array(images * imageSize ** 2 * 4).map((_, index) => {
    const image = Math.floor(index / (imageSize ** 2 * 4));
    return index % 4 === 3 ? 255 : levels[4 * image + (index % 4)] + random.below(192);
  });
}

export function imagePairs(pairs, imageSize, classes) {
  const labels = Array.from({ length: pairs }, (_, pair) => pair % classes);
  return { pixels: noisyPixels(2 * pairs, imageSize), labels };
}
