// TensorFlow.js's convolutions and ResNet-18, channels last. Each pass takes the fastest route found for it.
import * as tf from "@tensorflow/tfjs";
import { permute, unpermute } from "../lib/layout.js";
import { BLOCKS, isStatistic, NORM, STEM } from "../lib/resnet.js";
import { finish, normalisedPixels, sgdCase, upload, withGradient } from "./tfjs-common.js";

const asRows = (x) => x.reshape([-1, x.shape.at(-1)]);
const onSides = (down, across) => [[0, 0], down, across, [0, 0]];
const evenly = ([down, across]) => onSides([down, down], [across, across]);
/** Only "valid" takes a 1 × 1 filter to its matrix product. */
const paddingOf = ({ padding }) => (padding.some(Boolean) ? evenly(padding) : "valid");

/** From timm's layout to [height, width, channels, outputs], or [height, width, channels, 1] if depthwise. */
const filterOrder = (depthwise) => (depthwise ? [2, 3, 0, 1] : [2, 3, 1, 0]);

function forward({ x, weight }, layer) {
  return (layer.depthwise ? tf.depthwiseConv2d : tf.conv2d)(x, weight, layer.stride, paddingOf(layer));
}

function inputGradient({ x, weight, dy }, layer) {
  // Its forward depthwise kernel is over ten times as fast as its backward one. This needs a stride of 1.
  if (layer.depthwise) return forward({ x: dy, weight: weight.reverse([0, 1]) }, layer);
  return tf.conv2dTranspose(dy, weight, x.shape, layer.stride, paddingOf(layer));
}

/** For each tap of the filter, the pixels that it meets, as rows. */
function taps(x, side, { size: [height, width], stride, padding }) {
  const padded = padding.some(Boolean) ? x.pad(evenly(padding)) : x;
  const [images, , , channels] = x.shape;
  const reach = stride * (side - 1) + 1;
  return Array.from({ length: height * width }, (_, tap) => {
    const [top, left] = [Math.floor(tap / width), tap % width];
    const end = [images, top + reach, left + reach, channels];
    return asRows(padded.stridedSlice([0, top, left, 0], end, [1, stride, stride, 1]));
  });
}

/** Its own kernel for a dense filter is five to ten times slower than these. */
function weightGradient({ x, weight, dy }, layer) {
  const { channels, outputs, size, stride, padding } = layer;
  if (layer.depthwise) {
    const attributes = { strides: 1, dilations: 1, pad: paddingOf(layer), filterShape: weight.shape };
    return tf.engine().runKernel(tf.DepthwiseConv2dNativeBackpropFilter, { x, dy }, attributes);
  }
  if (layer === STEM) {
    // Too few channels for a product a tap. With images as channels, it is a convolution by dy.
    const pad = onSides(...padding.map((before) => [before, before - stride + 1]));
    const swapped = tf.conv2d(x.transpose([3, 1, 2, 0]), dy.transpose([1, 2, 0, 3]), 1, pad, "NHWC", stride);
    return swapped.transpose([1, 2, 0, 3]);
  }
  // The taps are copies, so they are taken from the narrower operand.
  const side = dy.shape[1];
  const products =
    stride === 1 && outputs < channels
      ? taps(dy, side, layer)
          .map((tap) => tf.matMul(asRows(x), tap, true))
          .reverse()
      : taps(x, side, layer).map((tap) => tf.matMul(tap, asRows(dy), true));
  return tf.concat(products).reshape([...size, channels, outputs]);
}

const PASSES = { forward, "input gradient": inputGradient, "weight gradient": weightGradient };

export function convolutionCase({ pass, x, weight, dy, ...layer }) {
  const order = filterOrder(layer.depthwise);
  const operands = { x: upload(x), weight: upload(permute(weight, order)), dy: upload(dy) };
  let output;
  return {
    async run() {
      output?.dispose();
      output = tf.tidy(() => PASSES[pass](operands, layer));
      await finish();
    },
    async result() {
      const result = { values: await output.data(), shape: output.shape };
      return (pass === "weight gradient" ? unpermute(result, order) : result).values;
    },
    dispose: () => tf.dispose([operands, output]),
  };
}

/** Nothing needs the pixels' gradient, so the stem's op hides them from the tape. */
function convolution(x, weight, layer) {
  const op = withGradient((weight) => ({
    value: forward({ x, weight }, layer),
    kept: [x, weight],
    gradients(dy, [x, weight]) {
      const operands = { x, weight, dy };
      return [weightGradient(operands, layer), ...(layer === STEM ? [] : [inputGradient(operands, layer)])];
    },
  }));
  return layer === STEM ? op(weight) : op(weight, x);
}

/** `tf.batchNorm` is the one kernel that scales and shifts, so the backward pass uses it too. */
const batchNorm = (onStatistics) =>
  withGradient((x, gain, bias) => {
    const channelSum = (values) => asRows(values).sum(0);
    const count = x.size / gain.size;
    const mean = channelSum(x).div(count);
    const variance = channelSum(x.square()).div(count).sub(mean.square());
    onStatistics(mean, variance.mul(count / (count - 1)));
    function gradients(dy, [x, gain, mean, variance]) {
      const scale = variance.add(NORM.epsilon).rsqrt();
      const dBias = channelSum(dy);
      const dGain = channelSum(dy.mul(x)).sub(mean.mul(dBias)).mul(scale);
      const common = tf.batchNorm(x, mean, variance, dBias.div(count), dGain.div(count), NORM.epsilon);
      return [dy.sub(common).mul(gain.mul(scale)), dGain, dBias];
    }
    const value = tf.batchNorm(x, mean, variance, bias, gain, NORM.epsilon);
    return { value, kept: [x, gain, mean, variance], gradients };
  });

function crossEntropy(weights, statistics, { images, classes, labels, ...spec }) {
  function normalised(x, layer) {
    const track = (...batch) =>
      ["running_mean", "running_var"].forEach((name, index) => {
        const running = statistics[`${layer.norm}.${name}`];
        running.assign(running.mul(1 - NORM.momentum).add(batch[index].mul(NORM.momentum)));
      });
    const y = convolution(x, weights[`${layer.name}.weight`], layer);
    return batchNorm(track)(y, weights[`${layer.norm}.weight`], weights[`${layer.norm}.bias`]);
  }

  let x = tf.maxPool(normalised(normalisedPixels(spec, images), STEM).relu(), 3, 2, 1);
  for (const [first, second, shortcut] of BLOCKS) {
    const branch = normalised(normalised(x, first).relu(), second);
    x = branch.add(shortcut ? normalised(x, shortcut) : x).relu();
  }
  const logits = tf.matMul(x.mean([1, 2]), weights["fc.weight"], false, true).add(weights["fc.bias"]);
  return logits.logSoftmax().mul(tf.oneHot(labels, classes)).sum().div(-images);
}

export function resnetCase(spec) {
  const [trained, statistics] = [[], {}];
  for (const [name, tensor] of spec.weights) {
    if (isStatistic(name)) statistics[name] = tf.tidy(() => tf.variable(upload(tensor), false));
    else trained.push([name, tensor.shape.length === 4 ? permute(tensor, filterOrder(false)) : tensor]);
  }
  const sgd = sgdCase(trained, spec.optimizer, (weights) => crossEntropy(weights, statistics, spec));
  return {
    run: async () => (await sgd.run())[0],
    dispose() {
      sgd.dispose();
      tf.dispose(statistics);
    },
  };
}
