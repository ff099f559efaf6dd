// TensorFlow.js on its WebGPU backend. Gradients are written out where that beats the ones it derives.
import * as tf from "@tensorflow/tfjs";
import { inputsFirst, joinHeads, keyMask, padTokens, splitHeads } from "../lib/layout.js";
import { openPeerDevice } from "./peer-device.js";
import { finish, normalisedPixels, sgdCase, upload, withGradient } from "./tfjs-common.js";
import { convolutionCase, resnetCase } from "./tfjs-conv.js";

export async function open({ onDevice, unpadded }) {
  // Its matrix products read past the ends of buffers, and gave NaN with the bounds checks off.
  const { gpuDevice, close } = await openPeerDevice({ unchecked: false, onDevice });
  tf.enableProdMode();
  await import("@tensorflow/tfjs-backend-webgpu"); // It looks for navigator.gpu as it loads.
  await tf.setBackend("webgpu");
  return {
    name: "tfjs",
    variant: unpadded && "unpadded",
    gpuDevice,
    attention: async (spec) => attentionCase(spec, unpadded),
    step: async (spec) => stepCase(spec, unpadded),
    convolution: convolutionCase,
    resnetStep: resnetCase,
    close,
  };
}

/** a × bᵀ + bias. Its vec4 product does not take `transposeB`, so a copy comes out ahead. */
function timesTransposed(a, b, bias) {
  return tf.fused.matMul({ a, b: b.transpose(b.rank === 2 ? [1, 0] : [0, 1, 3, 2]), bias });
}

const dense = withGradient((x, weight, bias) => ({
  value: tf.fused.matMul({ a: x, b: weight, bias }),
  kept: [x, weight],
  gradients: (dy, [x, weight]) => [timesTransposed(dy, weight), tf.matMul(x, dy, true), dy.sum(0)],
}));

const gelu = withGradient((x) => {
  const cumulative = x.mul(Math.SQRT1_2).erf().add(1).mul(0.5);
  const density = (x) =>
    x
      .square()
      .mul(-0.5)
      .exp()
      .mul((2 * Math.PI) ** -0.5);
  return {
    value: x.mul(cumulative),
    kept: [x, cumulative],
    gradients: (dy, [x, cumulative]) => dy.mul(cumulative.add(x.mul(density(x)))),
  };
});

const rowMean = (x) => x.mean(-1, true);
const layerNorm = (epsilon) =>
  withGradient((x, gain, bias) => {
    const centred = x.sub(rowMean(x));
    const scale = rowMean(centred.square()).add(epsilon).rsqrt();
    const normal = centred.mul(scale);
    function gradients(dy, [normal, scale, gain]) {
      const dNormal = dy.mul(gain);
      const dx = dNormal.sub(rowMean(dNormal)).sub(normal.mul(rowMean(dNormal.mul(normal))));
      return [dx.mul(scale), dy.mul(normal).sum(0), dy.sum(0)];
    }
    return { value: normal.mul(gain).add(bias), kept: [normal, scale, gain], gradients };
  });

/** On [images, heads, paddedTokens, headSize]. */
const attention = (mask) =>
  withGradient((query, key, value) => {
    const scale = query.shape[3] ** -0.5;
    const scaledQuery = query.mul(scale);
    const probabilities = timesTransposed(scaledQuery, key, mask).softmax();
    const output = tf.matMul(probabilities, value);
    function gradients(dy, [scaledQuery, key, value, probabilities, output]) {
      const dScores = probabilities.mul(timesTransposed(dy, value).sub(dy.mul(output).sum(-1, true)));
      const dQuery = tf.matMul(dScores, key).mul(scale);
      return [dQuery, tf.matMul(dScores, scaledQuery, true), tf.matMul(probabilities, dy, true)];
    }
    return { value: output, kept: [scaledQuery, key, value, probabilities, output], gradients };
  });

function attentionCase(spec, unpadded) {
  const paddedTokens = padTokens(spec.tokens, unpadded);
  const qkv = splitHeads(spec.qkv, spec, paddedTokens).map(upload);
  const [outputGradient] = splitHeads(spec.outputGradient, spec, paddedTokens).map(upload);
  const mask = tf.tensor(keyMask(spec.tokens, paddedTokens));
  const forward = attention(mask);
  const compute = () =>
    spec.backward ? tf.valueAndGrads(forward)(qkv, outputGradient) : { value: forward(...qkv) };

  let outputs = {};
  const readJoined = async (tensors) =>
    joinHeads(await Promise.all(tensors.map((tensor) => tensor.data())), spec, paddedTokens);
  return {
    async run() {
      tf.dispose(outputs);
      outputs = tf.tidy(compute);
      await finish();
    },
    result: async () => ({
      output: await readJoined([outputs.value]),
      gradient: outputs.grads && (await readJoined(outputs.grads)),
    }),
    dispose: () => tf.dispose([qkv, outputGradient, mask, outputs]),
  };
}

function cosineDistance(both) {
  const [first, second] = both.mul(both.square().sum(-1, true).rsqrt()).split(2);
  return tf.sub(1, first.mul(second).sum(-1).mean());
}

/** The four losses. Activations are [images × paddedTokens, width]. */
function losses(weights, { architecture, classes, pairs, pixels, labels }, unpadded) {
  const { imageSize, patchSize, width, depth, heads, normEpsilon } = architecture;
  const [images, grid, headSize] = [2 * pairs, imageSize / patchSize, width / heads];
  const tokens = grid ** 2 + 1;
  const paddedTokens = padTokens(tokens, unpadded);

  const layer = (op) => (x, name) => op(x, weights[`${name}.weight`], weights[`${name}.bias`]);
  const [linear, norm] = [layer(dense), layer(layerNorm(normEpsilon))];
  const attend = attention(tf.tensor(keyMask(tokens, paddedTokens)));
  const swapMiddleAxes = (x, shape) => x.reshape(shape).transpose([0, 2, 1, 3]);

  const normalised = normalisedPixels({ pixels, imageSize }, images);
  const patches = swapMiddleAxes(normalised, [images * grid, patchSize, grid, -1]).reshape([
    images * grid ** 2,
    -1,
  ]);
  // Not `dense`, which would compute a gradient for the pixels too.
  const embedded = layer((x, weight, bias) => x.matMul(weight).add(bias))(patches, "patch_embed.proj");
  const sequence = tf.concat(
    [weights.cls_token.add(tf.zeros([images, 1, 1])), embedded.reshape([images, -1, width])],
    1,
  );
  let x = sequence
    .add(weights.pos_embed)
    .pad([
      [0, 0],
      [0, paddedTokens - tokens],
      [0, 0],
    ])
    .reshape([-1, width]);

  for (let index = 0; index < depth; index++) {
    const block = `blocks.${index}`;
    const packed = linear(norm(x, `${block}.norm1`), `${block}.attn.qkv`);
    const attended = attend(...swapMiddleAxes(packed, [images, paddedTokens, 3 * heads, -1]).split(3, 1));
    x = x.add(linear(attended.transpose([0, 2, 1, 3]).reshape([-1, width]), `${block}.attn.proj`));
    x = x.add(linear(gelu(linear(norm(x, `${block}.norm2`), `${block}.mlp.fc1`)), `${block}.mlp.fc2`));
  }
  x = norm(x, "norm");

  const classTokens = x.reshape([images, -1, width]).slice([0, 0], [-1, 1]).reshape([images, width]);
  const query = linear(classTokens, "sam.q").reshape([images, heads, 1, headSize]);
  const keys = swapMiddleAxes(linear(x, "sam.k"), [images, paddedTokens, heads, headSize]);
  const scores = tf.matMul(query, keys, false, true).slice([0, 0, 0, 1], [-1, -1, -1, tokens - 1]);
  const maps = scores
    .mul(headSize ** -0.5)
    .reshape([images, heads, -1])
    .softmax()
    .mean(1);

  const logProbabilities = linear(classTokens, "head").logSoftmax().reshape([2, pairs, classes]);
  const crossEntropies = logProbabilities.mul(tf.oneHot(labels, classes)).sum([1, 2]).div(-pairs);
  return tf.concat([crossEntropies, tf.stack([cosineDistance(classTokens), cosineDistance(maps).mul(0.3)])]);
}

function stepCase(spec, unpadded) {
  const sgd = sgdCase(inputsFirst(spec.weights), spec.optimizer, (weights) =>
    losses(weights, spec, unpadded),
  );
  return {
    ...sgd,
    async run() {
      const [image, paired, global, local] = await sgd.run();
      return { image, paired, global, local };
    },
  };
}
