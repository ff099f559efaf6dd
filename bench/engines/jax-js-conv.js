// jax-js's convolutions and ResNet-18, each case under one `jit`.
import { blockUntilReady, jit, lax, nn, numpy as np, tree, vjp } from "@jax-js/jax";
import { permute, unpermute } from "../lib/layout.js";
import { BLOCKS, isStatistic, LAYERS, NORM, STEM } from "../lib/resnet.js";
import { normalisedPixels, sgdCase, upload } from "./jax-js-common.js";

const bothSides = (padding) => padding.map((size) => [size, size]);

/** Two ways to convolve, each with the order of its images' and its filters' axes. */
const NATIVE = {
  images: [0, 3, 1, 2],
  filters: [0, 1, 2, 3],
  convolve: (x, weight, { stride, padding, depthwise, channels }) =>
    lax.convGeneralDilated(x, weight, [stride, stride], bothSides(padding), {
      featureGroupCount: depthwise ? channels : 1,
    }),
};
const WINDOWS = {
  images: [0, 1, 2, 3],
  filters: [1, 2, 3, 0],
  convolve(x, weight, { size, stride, padding, outputs }) {
    const [down, across] = bothSides(padding);
    const padded = padding.some(Boolean) ? np.pad(x, { 1: down, 2: across }) : x;
    const windows = lax.reduceWindow(padded, (window) => window, [...size, 1], [stride, stride, 1]);
    const pixels = windows.shape.slice(0, 3);
    const rows = windows.reshape([pixels[0] * pixels[1] * pixels[2], -1]);
    return np.matmul(rows, weight.reshape([-1, outputs])).reshape([...pixels, outputs]);
  },
};

/** Its own convolution is the faster on large maps, but its input gradient multiplies a stride's zeros. */
function wayFor({ depthwise, stride }, side) {
  return depthwise || (stride === 1 && side > 14) ? NATIVE : WINDOWS;
}

export function convolutionCase({ pass, x, weight, dy, ...layer }, gpuDevice) {
  const { images, filters, convolve } = wayFor(layer, layer.side);
  const operands = [permute(x, images), permute(weight, filters), permute(dy, images)].map(upload);
  const compiled = jit(([x, weight, dy]) => {
    if (pass === "forward") return convolve(x, weight, layer);
    const [, pullBack] =
      pass === "input gradient"
        ? vjp((x) => convolve(x, weight, layer), [x])
        : vjp((weight) => convolve(x, weight, layer), [weight]);
    return pullBack(dy)[0];
  });

  let output;
  return {
    async run() {
      output?.dispose();
      output = await blockUntilReady(compiled(tree.ref(operands)));
      await gpuDevice.queue.onSubmittedWorkDone();
    },
    async result() {
      const result = { shape: output.shape, values: await output.ref.data() };
      return unpermute(result, pass === "weight gradient" ? filters : images).values;
    },
    dispose() {
      tree.dispose([operands, output]);
      compiled.dispose();
    },
  };
}

/** Activations are channels last. A transpose is a view, which the kernel that reads it takes for nothing. */
function crossEntropy(weights, pixels, labels, { images, classes }, ways) {
  const batchStatistics = {};
  function normalised(x, layer) {
    const way = ways.get(layer.name);
    const y = way.convolve(x.transpose(way.images), weights[`${layer.name}.weight`], layer);
    const rows = way === NATIVE ? y.transpose([0, 2, 3, 1]) : y;
    const count = rows.size / layer.outputs;
    const mean = rows.ref.mean([0, 1, 2]);
    const centred = rows.sub(mean.ref);
    const variance = np.square(centred.ref).mean([0, 1, 2]);
    batchStatistics[`${layer.norm}.running_mean`] = mean;
    batchStatistics[`${layer.norm}.running_var`] = variance.ref.mul(count / (count - 1));
    const scale = weights[`${layer.norm}.weight`].div(np.sqrt(variance.add(NORM.epsilon)));
    return centred.mul(scale).add(weights[`${layer.norm}.bias`]);
  }

  // After ReLU, padding with zeros changes no maximum.
  const stem = np.pad(nn.relu(normalised(normalisedPixels(pixels), STEM)), { 1: [1, 1], 2: [1, 1] });
  let x = lax.reduceWindow(stem, np.max, [3, 3, 1], [2, 2, 1]);
  for (const [first, second, shortcut] of BLOCKS) {
    const branch = normalised(nn.relu(normalised(x.ref, first)), second);
    x = nn.relu(branch.add(shortcut ? normalised(x, shortcut) : x));
  }
  const logits = np.matmul(x.mean([1, 2]), weights["fc.weight"].transpose()).add(weights["fc.bias"]);
  const terms = nn.logSoftmax(logits).mul(nn.oneHot(labels, classes)).sum().div(-images);
  return { terms, batchStatistics };
}

export function resnetCase(spec, gpuDevice) {
  // A layer's output is 56 pixels across at 64 channels, and halves as they double.
  const ways = new Map(LAYERS.map((layer) => [layer.name, wayFor(layer, (56 * 64) / layer.outputs)]));
  const tensors = [...spec.weights].map(([name, tensor]) => {
    const way = ways.get(name.replace(/\.weight$/, ""));
    return [name, way ? permute(tensor, way.filters) : tensor];
  });
  const parts = {
    trained: tensors.filter(([name]) => !isStatistic(name)),
    statistics: tensors.filter(([name]) => isStatistic(name)),
    statisticsMomentum: NORM.momentum,
  };
  const sgd = sgdCase({ ...spec, ...parts }, gpuDevice, (...inputs) => crossEntropy(...inputs, spec, ways));
  return { ...sgd, run: async () => (await sgd.run())[0] };
}
