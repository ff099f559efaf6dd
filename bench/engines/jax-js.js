// jax-js, with each case under one `jit`. Its ops consume their arguments; `.ref` keeps one for later.
import "core-js/es/iterator/index.js"; // Node 20 has no iterator helpers.
import { blockUntilReady, defaultDevice, init, jit, nn, numpy as np, tree, vjp } from "@jax-js/jax";
import { inputsFirst, joinHeads, keyMask, padTokens, permute, splitHeads } from "../lib/layout.js";
import { normalisedPixels, sgdCase, upload } from "./jax-js-common.js";
import { convolutionCase, resnetCase } from "./jax-js-conv.js";
import { openPeerDevice } from "./peer-device.js";

export async function open({ onDevice, unpadded }) {
  const { gpuDevice, close } = await openPeerDevice({ unchecked: true, onDevice });
  await init("webgpu");
  defaultDevice("webgpu");
  return {
    name: "jax-js",
    variant: unpadded && "unpadded",
    gpuDevice,
    attention: async (spec) => attentionCase(spec, gpuDevice, unpadded),
    step: async (spec) => stepCase(spec, gpuDevice, unpadded),
    convolution: (spec) => convolutionCase(spec, gpuDevice),
    resnetStep: (spec) => resnetCase(spec, gpuDevice),
    close,
  };
}

/** On [images, paddedTokens, heads, headSize]. */
function attend(query, key, value, tokens) {
  const paddedTokens = query.shape[1];
  const bias = paddedTokens > tokens ? np.array(keyMask(tokens, paddedTokens)) : undefined;
  return nn.dotProductAttention(query, key, value, { bias });
}

function attentionCase(spec, gpuDevice, unpadded) {
  const paddedTokens = padTokens(spec.tokens, unpadded);
  const swapHeadsAndTokens = (tensor) => permute(tensor, [0, 2, 1, 3]);
  const inputs = [spec.qkv, spec.outputGradient]
    .flatMap((values) => splitHeads(values, spec, paddedTokens))
    .map((part) => upload(swapHeadsAndTokens(part)));

  const forward = (query, key, value) => attend(query, key, value, spec.tokens);
  const compiled = jit(([query, key, value, outputGradient]) => {
    if (!spec.backward) return [forward(query, key, value)];
    const [output, pullBack] = vjp(forward, [query, key, value]);
    return [output, ...pullBack(outputGradient)];
  });

  let outputs = [];
  const read = async (array) =>
    swapHeadsAndTokens({ shape: array.shape, values: await array.ref.data() }).values;
  const readJoined = async (arrays) => joinHeads(await Promise.all(arrays.map(read)), spec, paddedTokens);
  return {
    async run() {
      tree.dispose(outputs);
      outputs = await blockUntilReady(compiled(tree.ref(inputs)));
      await gpuDevice.queue.onSubmittedWorkDone();
    },
    result: async () => ({
      output: await readJoined(outputs.slice(0, 1)),
      gradient: spec.backward ? await readJoined(outputs.slice(1)) : undefined,
    }),
    dispose() {
      tree.dispose([inputs, outputs]);
      compiled.dispose();
    },
  };
}

function cosineDistance(both) {
  const [first, second] = np.split(both, 2);
  const dot = (a, b) => a.mul(b).sum(-1);
  const lengths = np.sqrt(dot(first.ref, first.ref).mul(dot(second.ref, second.ref)));
  return np.subtract(1, dot(first, second).div(lengths).mean());
}

/** The four losses, from pixels packed one to a uint32. Activations are [images × paddedTokens, width]. */
function losses(weights, pixels, labels, { architecture, classes, pairs }, unpadded) {
  const { imageSize, patchSize, width, depth, heads, normEpsilon } = architecture;
  const [images, grid, headSize] = [2 * pairs, imageSize / patchSize, width / heads];
  const tokens = grid ** 2 + 1;
  const paddedTokens = padTokens(tokens, unpadded);

  const linear = (x, name) => np.matmul(x, weights[`${name}.weight`]).add(weights[`${name}.bias`]);
  const norm = (x, name) =>
    nn
      .standardize(x, -1, { epsilon: normEpsilon })
      .mul(weights[`${name}.weight`])
      .add(weights[`${name}.bias`]);

  // Three products are faster here than one that is split afterwards.
  function project(x, name) {
    const inputs = [x.ref, x.ref, x];
    const biases = np.split(weights[`${name}.bias`], 3);
    return np
      .split(weights[`${name}.weight`], 3, 1)
      .map((weight, part) =>
        np.matmul(inputs[part], weight).add(biases[part]).reshape([images, -1, heads, headSize]),
      );
  }

  const patches = normalisedPixels(pixels)
    .reshape([images * grid, patchSize, grid, 3 * patchSize])
    .transpose([0, 2, 1, 3])
    .reshape([images * grid ** 2, -1]);
  const embedded = linear(patches, "patch_embed.proj").reshape([images, -1, width]);
  const sequence = np.concatenate([np.broadcastTo(weights.cls_token, [images, 1, width]), embedded], 1);
  let x = np.pad(sequence.add(weights.pos_embed), { 1: [0, paddedTokens - tokens] }).reshape([-1, width]);

  for (let index = 0; index < depth; index++) {
    const block = `blocks.${index}`;
    const qkv = project(norm(x.ref, `${block}.norm1`), `${block}.attn.qkv`);
    x = x.add(linear(attend(...qkv, tokens).reshape([-1, width]), `${block}.attn.proj`));
    const hidden = linear(norm(x.ref, `${block}.norm2`), `${block}.mlp.fc1`);
    x = x.add(linear(nn.gelu(hidden, { approximate: false }), `${block}.mlp.fc2`));
  }
  x = norm(x, "norm");

  const classTokens = x.ref.reshape([images, -1, width]).slice([], 0);
  const query = linear(classTokens.ref, "sam.q").reshape([images, 1, heads, headSize]);
  const keys = linear(x, "sam.k").reshape([images, -1, heads, headSize]).slice([], [1, tokens]);
  const maps = nn
    .softmax(
      keys
        .mul(query)
        .sum(-1)
        .mul(headSize ** -0.5),
      1,
    )
    .mean(-1);

  const logProbabilities = nn.logSoftmax(linear(classTokens.ref, "head")).reshape([2, pairs, classes]);
  const crossEntropies = logProbabilities.mul(nn.oneHot(labels, classes)).sum([1, 2]).div(-pairs);
  const alignments = np.stack([cosineDistance(classTokens), cosineDistance(maps).mul(0.3)]);
  return np.concatenate([crossEntropies, alignments]);
}

function stepCase(spec, gpuDevice, unpadded) {
  const batch = { ...spec, imageSize: spec.architecture.imageSize, trained: inputsFirst(spec.weights) };
  const sgd = sgdCase(batch, gpuDevice, (...inputs) => ({ terms: losses(...inputs, spec, unpadded) }));
  return {
    ...sgd,
    async run() {
      const [image, paired, global, local] = await sgd.run();
      return { image, paired, global, local };
    },
  };
}
