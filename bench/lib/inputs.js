// The seeded inputs that every engine is given.
import { Random } from "../../dist/random.js";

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

/** RGBA noise, with a brightness of its own in each channel of each image, and a label for each pair. */
export function imagePairs(pairs, imageSize, classes) {
  const random = new Random("pixels");
  const levels = Array.from({ length: 2 * pairs * 4 }, () => random.below(64));
  const pixels = new Uint8Array(2 * pairs * imageSize ** 2 * 4).map((_, index) => {
    const image = Math.floor(index / (imageSize ** 2 * 4));
    return index % 4 === 3 ? 255 : levels[4 * image + (index % 4)] + random.below(192);
  });
  return { pixels, labels: Array.from({ length: pairs }, (_, pair) => pair % classes) };
}
