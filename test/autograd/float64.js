// Each op's definition, in plain float64 loops. A tensor is { shape, values }, with no padding.
import { hash } from "#dist/random.js";

const size = (shape) => shape.reduce((count, length) => count * length, 1);

/** The tensor whose value at each index is valueAt(...index). */
export function build(shape, valueAt) {
  const values = new Float64Array(size(shape));
  const index = shape.map(() => 0);
  for (let at = 0; at < values.length; at++) {
    values[at] = valueAt(...index);
    for (let axis = shape.length - 1; axis >= 0 && ++index[axis] === shape[axis]; axis--) index[axis] = 0;
  }
  return { shape, values };
}

function get({ shape, values }, ...index) {
  return values[index.reduce((at, place, axis) => at * shape[axis] + place, 0)];
}

function total(count, term) {
  let sum = 0;
  for (let at = 0; at < count; at++) sum += term(at);
  return sum;
}

const map = ({ shape, values }, change) => ({ shape, values: values.map(change) });

function rowsOf({ shape, values }) {
  const columns = shape.at(-1);
  return Array.from({ length: values.length / columns }, (_, row) =>
    values.subarray(row * columns, (row + 1) * columns),
  );
}

function mapRows(x, change) {
  const rows = rowsOf(x).map(change);
  return {
    shape: x.shape.with(-1, rows[0].length),
    values: Float64Array.from(rows.flatMap((row) => [...row])),
  };
}

const dot = (a, b) => total(a.length, (at) => a[at] * b[at]);

function softmaxOf(row) {
  const peak = Math.max(...row);
  const powers = row.map((value) => Math.exp(value - peak));
  const mass = total(row.length, (at) => powers[at]);
  return powers.map((power) => power / mass);
}

/** By the series in which every term is positive. */
function erf(x) {
  if (Math.abs(x) > 6) return Math.sign(x);
  let sum = 0;
  for (let n = 0, term = x; Math.abs(term) > 1e-17 * Math.abs(sum); term *= (2 * x * x) / (2 * ++n + 1))
    sum += term;
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

export const add = (...terms) =>
  map(terms[0], (_, at) => total(terms.length, (term) => terms[term].values[at]));
export const cast = (x) => x;
export const reshape = ({ values }, shape) => ({ shape, values });
export const softmax = (x) => mapRows(x, softmaxOf);

export const gelu = (x) => map(x, (value) => 0.5 * value * (1 + erf(value / Math.SQRT2)));
const logistic = (value) => 1 / (1 + Math.exp(-value));
export const silu = (x) => map(x, (value) => value * logistic(value));
export const sigmoid = (x) => map(x, logistic);
export const exp = (x) => map(x, Math.exp);
export const log = (x) => map(x, Math.log);
export const tanh = (x) => map(x, Math.tanh);
export const scale = (x, factor) => map(x, (value) => value * factor);
export const subtract = (a, b) => map(a, (value, at) => value - b.values[at]);
export const multiply = (a, b) => map(a, (value, at) => value * b.values[at]);
export const divide = (a, b) => map(a, (value, at) => value / b.values[at]);
export const gate = (x, logits) =>
  build(x.shape, (image, row, column, channel) => {
    return get(x, image, row, column, channel) * logistic(get(logits, image, 0, 0, channel));
  });
export const relu = (x, { scale = 1, residual } = {}) =>
  map(x, (value, at) => Math.max(0, scale * value + (residual?.values[at] ?? 0)));

export function linear(x, { weight, bias }, residual) {
  const filters = rowsOf(weight);
  const y = mapRows(x, (row) => filters.map((filter, at) => dot(row, filter) + (bias?.values[at] ?? 0)));
  return residual ? add(y, residual) : y;
}

export function adaptedLinear(x, { weight, bias }, { down, up }, residual) {
  const change = (row, column) => total(up.shape[0], (rank) => get(up, rank, row) * get(down, rank, column));
  const merged = build(weight.shape, (row, column) => get(weight, row, column) + change(row, column));
  return linear(x, { weight: merged, bias }, residual);
}

export function mlp(x, first, second, residual) {
  return linear(gelu(linear(x, first)), second, residual);
}

export function patchEmbedding(images, { weight, bias }) {
  const [count, height, width, channels] = images.shape;
  const [outputs, side] = weight.shape;
  const [down, across] = [Math.floor(height / side), Math.floor(width / side)];
  const patches = build([count, down, across, side, side, channels], (image, row, column, y, x, channel) =>
    get(images, image, row * side + y, column * side + x, channel),
  );
  const depth = side * side * channels;
  return linear(reshape(patches, [count, down * across, depth]), {
    weight: reshape(weight, [outputs, depth]),
    bias,
  });
}

export function attention(qkv, heads) {
  const [images, tokens, packed] = qkv.shape;
  const headSize = packed / 3 / heads;
  const rows = rowsOf(reshape(qkv, [images * tokens * 3 * heads, headSize]));
  const part = (image, token, which, head) => rows[((image * tokens + token) * 3 + which) * heads + head];
  const scores = build([images, tokens, heads, tokens], (image, query, head, key) => {
    return dot(part(image, query, 0, head), part(image, key, 1, head)) / Math.sqrt(headSize);
  });
  const weights = rowsOf(softmax(scores));
  const output = build([images, tokens, heads, headSize], (image, query, head, place) => {
    const row = weights[(image * tokens + query) * heads + head];
    return total(tokens, (key) => row[key] * part(image, key, 2, head)[place]);
  });
  return reshape(output, [images, tokens, heads * headSize]);
}

export const classAttention = (qkv, heads) => slice(attention(qkv, heads), 1, 0, 1);

export function layerNorm(x, { weight, bias }, { epsilon = 1e-6 } = {}) {
  return mapRows(x, (row) => {
    const mean = total(row.length, (at) => row[at]) / row.length;
    const deviation = Math.sqrt(total(row.length, (at) => (row[at] - mean) ** 2) / row.length + epsilon);
    return row.map((value, at) => ((value - mean) / deviation) * weight.values[at] + bias.values[at]);
  });
}

export function scaleColumns(x, weight, residual) {
  const y = mapRows(x, (row) => row.map((value, at) => value * weight.values[at]));
  return residual ? add(y, residual) : y;
}

export function slice(x, axis, start, end = x.shape[axis]) {
  return build(x.shape.with(axis, end - start), (...index) =>
    get(x, ...index.with(axis, index[axis] + start)),
  );
}

export function sum(x, axis, scale = 1) {
  return build(x.shape.toSpliced(axis, 1), (...index) => {
    return scale * total(x.shape[axis], (at) => get(x, ...index.toSpliced(axis, 0, at)));
  });
}

export const mean = (x, axis) => sum(x, axis, 1 / x.shape[axis]);

export function assembleTokens(patches, prefix, positions) {
  const shared = prefix.flatMap(rowsOf);
  const count = shared.length + patches.shape[1];
  const unplaced = count - positions.shape[1];
  return build(patches.shape.with(1, count), (image, token, place) => {
    const value = shared[token]?.[place] ?? get(patches, image, token - shared.length, place);
    return value + (token < unplaced ? 0 : get(positions, 0, token - unplaced, place));
  });
}

export function crossEntropy(logits, labels, classWeights, smoothing = 0) {
  return mapRows(logits, (row, sample) => {
    const [label, peak] = [labels.values[sample], Math.max(...row)];
    const logSum = peak + Math.log(total(row.length, (at) => Math.exp(row[at] - peak)));
    const mean = total(row.length, (at) => row[at]) / row.length;
    return [(classWeights?.values[label] ?? 1) * (logSum - (1 - smoothing) * row[label] - smoothing * mean)];
  });
}

export function divergence(target, logits, temperature) {
  const logSoftmax = (row) => {
    const shifted = row.map((value) => (value - Math.max(...row)) / temperature);
    const logSum = Math.log(total(row.length, (at) => Math.exp(shifted[at])));
    return shifted.map((value) => value - logSum);
  };
  const wanted = rowsOf(target).map(logSoftmax);
  return mapRows(logits, (row, sample) => {
    const [p, q] = [wanted[sample], logSoftmax(row)];
    return [total(row.length, (at) => Math.exp(p[at]) * (p[at] - q[at]))];
  });
}

export function cosineDistance(a, b) {
  const others = rowsOf(b);
  return mapRows(a, (row, at) => [
    1 - dot(row, others[at]) / Math.sqrt(dot(row, row) * dot(others[at], others[at])),
  ]);
}

export function headScores(query, keys, scale) {
  const [images, tokens, heads, headSize] = keys.shape;
  return build([images, heads, tokens], (image, head, token) => {
    return scale * total(headSize, (at) => get(query, image, head, at) * get(keys, image, token, head, at));
  });
}

export function dropout(x, { rate, keys, stream = 0 }) {
  const [columns, rowsPerSample] = [x.shape.at(-1), size(x.shape.slice(1, -1))];
  return mapRows(x, (row, at) => {
    const start = (at % rowsPerSample) * 4 * Math.ceil(columns / 4);
    const key = keys.values[Math.floor(at / rowsPerSample)];
    return row.map((value, place) =>
      hash(key, stream, start + place) / 2 ** 32 < rate ? 0 : value / (1 - rate),
    );
  });
}

/** Each output is `reduce` of its window's taps within the image, as { tap, at }: `at` starts a pixel. */
function slide(
  { shape: [images, height, width, channels] },
  size,
  { stride = 1, padding = 0 },
  outputs,
  reduce,
) {
  const [taps, step, margin] = [size, stride, padding].map((value) =>
    value.length ? value : [value, value],
  );
  const places = (length, axis) => Math.floor((length + 2 * margin[axis] - taps[axis]) / step[axis]) + 1;
  let window;
  return build([images, places(height, 0), places(width, 1), outputs], (image, row, column, output) => {
    if (output === 0) {
      window = Array.from({ length: taps[0] * taps[1] }, (_, tap) => {
        const y = row * step[0] - margin[0] + Math.floor(tap / taps[1]);
        const x = column * step[1] - margin[1] + (tap % taps[1]);
        return (
          y >= 0 &&
          y < height &&
          x >= 0 &&
          x < width && { tap, at: ((image * height + y) * width + x) * channels }
        );
      }).filter(Boolean);
    }
    return reduce(window, output, taps[0] * taps[1]);
  });
}

const over = (window, term) => total(window.length, (index) => term(window[index]));

export function convolution(x, { weight, bias }, sliding = {}) {
  const [outputs, height, width, channels] = weight.shape;
  return slide(
    x,
    [height, width],
    sliding,
    outputs,
    (window, output, taps) =>
      (bias?.values[output] ?? 0) +
      over(window, ({ tap, at }) =>
        total(
          channels,
          (channel) => x.values[at + channel] * weight.values[(output * taps + tap) * channels + channel],
        ),
      ),
  );
}

export const winogradConvolution = (x, layer) => convolution(x, layer, { padding: 1 });

export function depthwiseConvolution(x, { weight, bias }, sliding = {}) {
  const [channels, height, width] = weight.shape;
  return slide(
    x,
    [height, width],
    sliding,
    channels,
    (window, channel, taps) =>
      (bias?.values[channel] ?? 0) +
      over(window, ({ tap, at }) => x.values[at + channel] * weight.values[channel * taps + tap]),
  );
}

export const maxPool = (x, pooling) =>
  slide(x, pooling.size, pooling, x.shape[3], (window, channel) =>
    Math.max(...window.map(({ at }) => x.values[at + channel])),
  );

export const averagePool = (x, { countPadding = true, ...pooling }) =>
  slide(
    x,
    pooling.size,
    pooling,
    x.shape[3],
    (window, channel, taps) =>
      over(window, ({ at }) => x.values[at + channel]) / (countPadding ? taps : window.length),
  );

export const globalAveragePool = (x) => mean(mean(x, 1), 1);

export const swiglu = (x) =>
  mapRows(x, (row) =>
    row.slice(0, row.length / 2).map((gate, at) => gate * logistic(gate) * row[row.length / 2 + at]),
  );

export function rotary(qkv, { heads, prefix, base }) {
  const [, tokens, packed] = qkv.shape;
  const [side, half] = [Math.sqrt(tokens - prefix), packed / 6 / heads];
  return build(qkv.shape, (image, token, column) => {
    const own = get(qkv, image, token, column);
    if (token < prefix || column >= (2 * packed) / 3) return own;
    const [pair, isFirst] = [column % half, column % (2 * half) < half];
    const cell = pair < half / 2 ? Math.floor((token - prefix) / side) : (token - prefix) % side;
    const angle = 2 * Math.PI * (((cell + 0.5) / side) * 2 - 1) * base ** (-(2 * (pair % (half / 2))) / half);
    const other = get(qkv, image, token, column + (isFirst ? half : -half));
    return own * Math.cos(angle) + (isFirst ? -other : other) * Math.sin(angle);
  });
}

const bagsOf = ({ values }) => Array.from(values.slice(1), (end, bag) => [values[bag], end]);

export function bagSoftmax(scores, offsets) {
  const values = new Float64Array(scores.values.length);
  for (const [start, end] of bagsOf(offsets)) values.set(softmaxOf(scores.values.slice(start, end)), start);
  return { shape: scores.shape, values };
}

export function poolBags(features, offsets, { kind, scores }) {
  const [bags, weights] = [bagsOf(offsets), scores && bagSoftmax(scores, offsets).values];
  return build([bags.length, features.shape[1]], (bag, column) => {
    const [start, end] = bags[bag];
    const values = Array.from({ length: end - start }, (_, at) => get(features, start + at, column));
    if (kind === "max") return values.length > 0 ? Math.max(...values) : 0;
    return total(values.length, (at) => values[at] * (weights?.[start + at] ?? 1 / values.length));
  });
}

export function concatenate(parts) {
  const rows = parts.map(rowsOf);
  return mapRows(parts[0], (_, row) => rows.flatMap((part) => [...part[row]]));
}

export function batchNorm(whole, layer, { training, epsilon = 1e-5, residual, relu: rectified } = {}) {
  const [channels] = layer.weight.shape;
  const x = mapRows(whole, (row) => row.subarray(0, channels));
  const rows = rowsOf(x);
  const meanOf = (term) =>
    build(
      [channels],
      (channel) => total(rows.length, (row) => term(rows[row][channel], channel)) / rows.length,
    );
  const centre = training ? meanOf((value) => value) : layer.runningMean;
  const variance = training
    ? meanOf((value, channel) => (value - centre.values[channel]) ** 2)
    : layer.runningVariance;
  const y = map(x, (value, at) => {
    const [mean, square, weight, bias] = [centre, variance, layer.weight, layer.bias].map(
      ({ values }) => values[at % channels],
    );
    return ((value - mean) / Math.sqrt(square + epsilon)) * weight + bias + (residual?.values[at] ?? 0);
  });
  return rectified ? relu(y) : y;
}
