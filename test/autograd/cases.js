// Every op's cases. `run` is given the GPU's ops and then the float64 ones, with the same inputs.

/** An f32 input, uniform in centre ± spread. */
const float = (shape, spread = 1, centre = 0) => ({ shape, spread, centre });
/** One that is f16 under mixed precision. */
const activation = (...described) => ({ ...float(...described), narrow: true });
const constant = (values, dtype = "f32") => ({ shape: [values.length], values, dtype });
const indices = (count, below) =>
  constant(
    Array.from({ length: count }, (_, at) => (7 * at + 3) % below),
    "u32",
  );
const layer = (outputs, inputs) => [float([outputs, inputs], inputs ** -0.5), float([outputs])];

const linear = (rows, inputs, outputs) => ({
  name: `linear ${rows}×${inputs}×${outputs}`,
  inputs: [activation([rows, inputs]), ...layer(outputs, inputs)],
  run: (ops, x, weight, bias) => ops.linear(x, { weight, bias }),
});

const mlp = (rows, width, hidden, spread = 3) => ({
  name: `mlp ${rows}×${width}×${hidden}, inputs to ${spread}`,
  inputs: [
    activation([rows, width], spread),
    ...layer(hidden, width),
    ...layer(width, hidden),
    float([rows, width]),
  ],
  run: (ops, x, w1, b1, w2, b2, skip) => ops.mlp(x, { weight: w1, bias: b1 }, { weight: w2, bias: b2 }, skip),
});

const patchEmbedding = (images, side, outputs) => ({
  name: `patchEmbedding ${images.join("×")} by ${side}`,
  inputs: [activation(images), float([outputs, side, side, images[3]], 1 / side), float([outputs])],
  run: (ops, x, weight, bias) => ops.patchEmbedding(x, { weight, bias }),
});

const attention = (images, tokens, heads, headSize, spread = 2) => ({
  name: `attention ${images}×${tokens}×${heads}×${headSize}, inputs to ${spread}`,
  inputs: [activation([images, tokens, 3 * heads * headSize], spread)],
  run: (ops, qkv) => ops.attention(qkv, heads),
});

const layerNorm = (rows, columns, centre = 0) => ({
  name: `layerNorm ${rows}×${columns} around ${centre}`,
  inputs: [float([rows, columns], 2, centre), float([columns]), float([columns])],
  run: (ops, x, weight, bias) => ops.layerNorm(x, { weight, bias }, { dtype: x.device?.activationType }),
});

const assembleTokens = (patches, prefix, positions) => ({
  name: `assembleTokens of [${prefix}] and ${patches} patches, with ${positions} positions`,
  inputs: [activation([3, patches, 7]), ...[positions, ...prefix].map((tokens) => float([1, tokens, 7]))],
  run: (ops, patches, positions, ...prefix) => ops.assembleTokens(patches, prefix, positions),
});

const crossEntropy = (samples, classes, spread) => ({
  name: `crossEntropy ${samples}×${classes}, logits to ${spread}`,
  inputs: [float([samples, classes], spread), indices(samples, classes)],
  run: (ops, logits, labels) => ops.crossEntropy(logits, labels),
});

const convolution = (input, outputs, size, sliding = {}) => ({
  name: `convolution ${input.join("×")} to ${outputs} by ${size.join("×")} ${JSON.stringify(sliding)}`,
  inputs: [activation(input), float([outputs, ...size, input[3]], 1 / 4), float([outputs])],
  run: (ops, x, weight, bias) => ops.convolution(x, { weight, bias }, sliding),
});

const winograd = (input, outputs) => ({
  name: `winogradConvolution ${input.join("×")} to ${outputs}`,
  inputs: [float(input), float([outputs, 3, 3, input[3]], 1 / 4), float([outputs])],
  run: (ops, x, weight, bias) => ops.winogradConvolution(x, { weight, bias }),
});

const depthwise = (input, size, sliding = {}) => ({
  name: `depthwiseConvolution ${input.join("×")} by ${size.join("×")} ${JSON.stringify(sliding)}`,
  inputs: [activation(input), float([input[3], ...size, 1]), float([input[3]])],
  run: (ops, x, weight, bias) => ops.depthwiseConvolution(x, { weight, bias }, sliding),
});

const normLayer = (channels) => [
  float([channels]),
  float([channels]),
  ...[0.3, 0.7].map((step) => constant(Array.from({ length: channels }, (_, at) => 0.5 + ((at * step) % 1)))),
];

const batchNorm = (input, { residual, ...options }, channels = input.shape.at(-1)) => ({
  name: `batchNorm ${input.shape.join("×")} around ${input.centre} ${JSON.stringify({ residual, ...options })}`,
  inputs: [input, ...normLayer(channels), ...(residual ? [activation(input.shape)] : [])],
  run: (ops, x, weight, bias, runningMean, runningVariance, residual) =>
    ops.batchNorm(x, { weight, bias, runningMean, runningVariance }, { ...options, residual }),
});

/** Finite differences mean nothing at a kink, so no two of these values are equal and none is 0. */
const distinct = (shape) => ({ ...activation(shape), distinct: true });

/** Cases whose images fill whole multiples of a binding's alignment, so that they can run in parts. */
export const divisibleCases = [
  convolution([3, 8, 8, 7], 5, [3, 3], { stride: 2, padding: 1 }),
  {
    name: "convolution whose input has a second use, with a stride past its size",
    inputs: [activation([3, 16, 16, 7]), float([3, 1, 1, 7]), float([3, 1, 1, 7])],
    run: (ops, x, ...weights) =>
      ops.add(...weights.map((weight) => ops.convolution(x, { weight }, { stride: 2 }))),
  },
  winograd([3, 8, 14, 7], 5),
  depthwise([3, 8, 20, 37], [3, 3], { padding: 1 }),
  batchNorm(activation([3, 16, 18, 13]), { training: true, relu: true }),
  batchNorm(activation([3, 8, 8, 5]), { training: true, relu: true, residual: true }),
  batchNorm(activation([3, 8, 8, 21]), { training: true, leading: true }, 8),
  {
    name: "maxPool",
    inputs: [distinct([3, 8, 16, 9])],
    run: (ops, x) => ops.maxPool(x, { size: 3, stride: 2, padding: 1 }),
  },
  {
    name: "gate by the channels' own means",
    inputs: [activation([3, 9, 8, 61])],
    run: (ops, x) => ops.gate(x, ops.reshape(ops.globalAveragePool(x), [3, 1, 1, 61])),
  },
  {
    name: "concatenate, with one part twice",
    inputs: [activation([3, 4, 16, 8]), activation([3, 4, 16, 5])],
    run: (ops, a, b) => ops.concatenate([a, a, b]),
  },
  {
    name: "relu of a scaled branch and a residual",
    inputs: [activation([3, 64, 7]), activation([3, 64, 7])],
    run: (ops, x, residual) => ops.relu(x, { scale: 0.1 * Math.SQRT2, residual }),
  },
];

const unary = (name, input, ...options) => ({
  name: `${name} ${input.shape.join("×")} ${JSON.stringify(options)}`,
  inputs: [input],
  run: (ops, x) => ops[name](x, ...options),
});

/** Large heads take long to compile in software, so some of their checks are left to test/extra. */
export const hasHeadOf =
  (size) =>
  ({ name }) =>
    Number(/^attention .*×(\d+),/.exec(name)?.[1]) >= size;

export const cases = [
  linear(1, 1, 1),
  linear(197, 131, 101),
  // Deep enough for the weight gradient to be split.
  linear(1031, 7, 3),
  {
    name: "linear with no bias, whose input is also its residual",
    inputs: [float([2, 5, 7]), float([7, 7])],
    run: (ops, x, weight) => ops.linear(x, { weight }, x),
  },
  mlp(1, 1, 1),
  mlp(197, 13, 11),
  mlp(5, 13, 11, 100),
  patchEmbedding([1, 1, 1, 1], 1, 1),
  patchEmbedding([3, 61, 47, 3], 5, 13),
  convolution([3, 23, 19, 5], 101, [1, 7], { padding: [0, 3] }),
  convolution([2, 11, 13, 41], 7, [5, 2], { stride: [3, 1], padding: [5, 1] }),
  convolution([2, 9, 7, 5], 3, [1, 1]),
  winograd([2, 5, 11, 35], 13),
  winograd([1, 2, 3, 1], 1),
  // Enough tiles for the weight gradient to be split.
  winograd([3, 61, 53, 1], 2),
  {
    name: "winogradConvolution whose input and weight have a second use",
    inputs: [float([1, 7, 6, 5]), float([5, 3, 3, 5], 1 / 4)],
    run: (ops, x, weight) =>
      ops.add(x, ops.winogradConvolution(ops.winogradConvolution(x, { weight }), { weight })),
  },
  // Some taps only ever lie over padding: all but one, and then the outer rows.
  convolution([3, 1, 1, 5], 7, [3, 3], { padding: 1 }),
  convolution([2, 2, 5, 5], 3, [7, 3], { padding: [3, 1], stride: [1, 2] }),
  depthwise([2, 2, 1, 5], [5, 5], { padding: 2 }),
  // The wide core skips a tap of this many channels where it lies over padding.
  convolution([2, 3, 4, 64], 8, [3, 3], { padding: 1, stride: [2, 1] }),
  // One window covers the whole image.
  convolution([5, 3, 7, 5], 11, [3, 7]),
  ...divisibleCases,
  depthwise([1, 1, 1, 1], [1, 1]),
  depthwise([1, 9, 37, 3], [2, 5], { stride: [1, 2], padding: [1, 2] }),
  depthwise([5, 23, 41, 5], [2, 3], { stride: [3, 2], padding: [0, 2] }),
  batchNorm(float([3, 1]), { training: true }),
  batchNorm(float([17011, 3], 2, 30), { training: true, epsilon: 1e-3 }),
  batchNorm(activation([7, 389]), { relu: true }),
  unary("maxPool", distinct([11, 25, 5, 1]), { size: [3, 2], stride: [2, 1] }),
  unary("averagePool", activation([3, 19, 17, 9]), { size: 3, padding: 1, countPadding: false }),
  unary("averagePool", activation([2, 7, 5, 3]), { size: 2, stride: 2, padding: 1 }),
  unary("globalAveragePool", activation([3, 7, 11, 61])),
  unary("relu", distinct([1, 1])),
  unary("gelu", activation([197, 7], 8)),
  unary("silu", activation([197, 7], 8)),
  unary("silu", activation([5, 3], 200)),
  unary("exp", activation([197, 7], 4)),
  unary("log", float([197, 7], 2, 2.125)),
  unary("sigmoid", activation([197, 7], 100)),
  unary("tanh", activation([197, 7], 50)),
  unary("tanh", float([5, 3], 1 / 8)),
  unary("scale", activation([197, 7]), -2.5),
  ...["subtract", "multiply", "divide"].map((name) => ({
    name: `${name} 197×7`,
    inputs: [activation([197, 7]), float([197, 7], 1, 2)],
    run: (ops, a, b) => ops[name](a, b),
  })),
  { name: "multiply by itself", inputs: [float([5, 3])], run: (ops, x) => ops.multiply(x, x) },
  ...[
    [1, 1, 1, 1],
    [3, 13, 11, 7],
  ].map(([images, height, width, channels]) => ({
    name: `gate ${images}×${height}×${width}×${channels}`,
    inputs: [activation([images, height, width, channels]), float([images, 1, 1, channels], 6)],
    run: (ops, x, logits) => ops.gate(x, logits),
  })),
  ...[
    [1, 1, 1, 8],
    [23, 37, 3, 7],
  ].map(([images, tokens, heads, headSize]) => ({
    name: `classAttention ${images}×${tokens}×${heads}×${headSize}`,
    inputs: [activation([images, tokens, 3 * heads * headSize], 2)],
    run: (ops, qkv) => ops.classAttention(qkv, heads),
  })),
  attention(1, 1, 1, 8),
  attention(3, 67, 2, 8, 6),
  // More keys than the wide core takes at once.
  attention(1, 331, 1, 8),
  attention(2, 13, 3, 7),
  attention(1, 197, 2, 64),
  attention(1, 37, 1, 128),
  layerNorm(1, 1),
  layerNorm(197, 13),
  layerNorm(5, 389, 30),
  {
    name: "layerNorm whose input has a second use",
    inputs: [float([37, 13]), float([13]), float([13])],
    run: (ops, x, weight, bias) => ops.add(ops.layerNorm(x, { weight, bias }), x),
  },
  {
    name: "layerNorm between two layers, whose residual is used again before it",
    inputs: [activation([1031, 7]), ...layer(7, 7), float([1031, 7]), float([7]), float([7])],
    run(ops, x, weight, bias, skip, gain, shift) {
      const layer = { weight, bias };
      const norm = (x) =>
        ops.layerNorm(x, { weight: gain, bias: shift }, { dtype: x.device?.activationType });
      const first = ops.linear(x, layer, skip);
      const second = ops.linear(norm(first), layer, first);
      const earlier = ops.add(second, second);
      return ops.linear(norm(second), layer, earlier);
    },
  },
  {
    name: "scaleColumns",
    inputs: [activation([197, 13]), float([13]), float([197, 13])],
    run: (ops, x, weight, residual) => ops.scaleColumns(x, weight, residual),
  },
  assembleTokens(196, [1], 197),
  assembleTokens(5, [], 5),
  assembleTokens(5, [1, 4], 10),
  assembleTokens(5, [1, 4], 5),
  crossEntropy(1, 1, 1),
  crossEntropy(197, 2, 3),
  crossEntropy(5, 1009, 200),
  {
    name: "crossEntropy with class weights",
    inputs: [float([53, 5], 3), indices(53, 5), constant([0.5, 1, 2, 0, 3])],
    run: (ops, ...inputs) => ops.crossEntropy(...inputs),
  },
  {
    name: "crossEntropy with smoothed labels",
    inputs: [float([53, 5], 3), indices(53, 5), constant([0.5, 1, 2, 0, 3])],
    run: (ops, ...inputs) => ops.crossEntropy(...inputs, 0.1),
  },
  ...[
    [1, 2],
    [197, 5],
    [3, 389],
  ].map((shape) => ({
    name: `cosineDistance ${shape.join("×")}`,
    inputs: [float(shape), float(shape)],
    run: (ops, a, b) => ops.cosineDistance(a, b),
  })),
  ...[
    [1, 2, 1, 3],
    [67, 5, 2, 3],
    [3, 389, 1, 60],
  ].map(([samples, classes, temperature, spread]) => ({
    name: `divergence ${samples}×${classes} at ${temperature}, logits to ${spread}`,
    inputs: [
      {
        shape: [samples, classes],
        values: Float64Array.from({ length: samples * classes }, (_, at) =>
          Math.fround(spread * Math.sin(7 * at)),
        ),
      },
      float([samples, classes], spread),
    ],
    run: (ops, target, logits) => ops.divergence(target, logits, temperature),
  })),
  {
    name: "adaptedLinear of rank 3",
    inputs: [
      activation([2, 237, 22]),
      { shape: [30, 22], values: Array.from({ length: 660 }, (_, at) => (((7 * at) % 33) - 16) / 64) },
      ...[[30], [3, 22], [3, 30], [2, 237, 30]].map((shape) => float(shape, 0.5)),
    ],
    run: (ops, x, weight, bias, down, up, skip) => ops.adaptedLinear(x, { weight, bias }, { down, up }, skip),
  },
  unary("swiglu", activation([3, 37, 24], 6)),
  unary("swiglu", activation([131, 10], 6)),
  ...[8, 12].map((headSize) => ({
    name: `rotary with heads of ${headSize}`,
    inputs: [activation([2, 11, 6 * headSize])],
    run: (ops, qkv) => ops.rotary(qkv, { heads: 2, prefix: 2, base: 100 }),
  })),
  // One bag has one item, one has none, and the last rows are in no bag.
  ...["mean", "max"].map((kind) => ({
    name: `poolBags by the ${kind}`,
    inputs: [distinct([330, 6]), constant([0, 1, 1, 4, 321], "u32")],
    run: (ops, features, offsets) => ops.poolBags(features, offsets, { kind }),
  })),
  {
    name: "poolBags by attention",
    inputs: [activation([330, 6]), constant([0, 1, 1, 4, 321], "u32"), float([330, 1], 4)],
    run: (ops, features, offsets, scores) => ops.poolBags(features, offsets, { scores }),
  },
  {
    name: "bagSoftmax of scores far from 0",
    inputs: [float([330, 1], 5, -300), constant([2, 9, 330], "u32")],
    run: (ops, scores, offsets) => ops.bagSoftmax(scores, offsets),
  },
  unary("softmax", float([1, 1])),
  unary("softmax", float([13, 3, 197], 5)),
  unary("softmax", float([2, 521], 5, -300)),
  ...[
    [1, 1, 1, 1],
    [31, 197, 3, 10],
  ].map(([images, tokens, heads, headSize]) => ({
    name: `headScores ${images}×${tokens}×${heads}×${headSize}`,
    inputs: [float([images, heads, headSize]), float([images, tokens, heads, headSize])],
    run: (ops, query, keys) => ops.headScores(query, keys, 0.3),
  })),
  {
    name: "dropout",
    inputs: [activation([5, 3, 197]), indices(5, 1000)],
    run: (ops, x, keys) => ops.dropout(x, { rate: 0.25, keys, stream: 2 }),
  },
  {
    name: "add, with one term twice",
    inputs: [float([197, 7]), float([197, 7])],
    run: (ops, a, b) => ops.add(a, b, a),
  },
  {
    name: "add of six terms",
    inputs: [float([5, 7]), activation([5, 7])],
    run: (ops, a, b) => ops.add(a, b, b, a, b, b),
  },
  {
    name: "slice as a view, of a sum with a second use",
    inputs: [float([48, 3])],
    run(ops, x) {
      const doubled = ops.add(x, x);
      return ops.add(ops.add(ops.slice(doubled, 0, 16, 32)), ops.slice(doubled, 0, 32));
    },
  },
  unary("cast", activation([197, 7]), "f32"),
  unary("reshape", activation([197, 3, 7]), [7, 591]),
  unary("reshape", float([197, 8]), [394, 4]),
  unary("slice", float([3, 197, 7]), 1, 1),
  unary("slice", float([197, 3, 5]), 0, 2, 101),
  unary("sum", float([1, 1]), 0),
  unary("sum", float([1031, 5]), 0, 0.25),
  unary("mean", activation([3, 197, 2, 5]), 1),
];
