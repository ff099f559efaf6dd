// A ViT's forward pass in plain float64, to tell whether converted weights still compute the same function.
import { gridResampling } from "#dist/models/vit/positions.js";

const range = (length) => [...Array(length).keys()];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (a, b) => sum(a.map((value, index) => value * b[index]));
const add = (a, b) => a.map((value, index) => value + b[index]);
const rowsOf = (values, length) =>
  range(values.length / length).map((i) => [...values.slice(i * length, (i + 1) * length)]);
const mix = (weights, rows) =>
  rows[0].map((_, column) => sum(rows.map((row, i) => weights[i] * row[column])));

function softmax(scores) {
  const exponentials = scores.map(Math.exp);
  const total = sum(exponentials);
  return exponentials.map((value) => value / total);
}

/** x·Φ(x), with Φ(x) = 1/2 + φ(x)·(x + x³/3 + x⁵/15 + …). */
function gelu(x) {
  let series = 0;
  for (let term = x, odd = 3; series + term !== series; term *= (x * x) / odd, odd += 2) series += term;
  return x * (0.5 + (series * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI));
}

/** `pos_embed` as rows, on a grid of the given side. */
export function positionsOn(grid, { shape, values }, antialias) {
  const matrix = gridResampling(Math.sqrt(shape[1] - 1), grid, antialias);
  const stored = rowsOf(values, shape[2]);
  return rowsOf(matrix.values, matrix.shape[1]).map((weights) => mix(weights, stored));
}

/** `pixels` is a normalised [3, size, size] tensor. */
export function hostForward({ architecture, weights, antialiasPositions }, pixels) {
  const { patchSize, width, depth, heads, normEpsilon, layerScale } = architecture;
  const tensor = (name) => [...weights.get(name).values];
  const linear = (name, rows) => {
    const [matrix, bias] = [rowsOf(tensor(`${name}.weight`), rows[0].length), tensor(`${name}.bias`)];
    return rows.map((row) => matrix.map((column, index) => dot(column, row) + bias[index]));
  };
  const norm = (name, rows) => {
    const [gain, bias] = [tensor(`${name}.weight`), tensor(`${name}.bias`)];
    return rows.map((row) => {
      const centred = row.map((value) => value - sum(row) / width);
      const deviation = Math.sqrt(dot(centred, centred) / width + normEpsilon);
      return centred.map((value, index) => (value / deviation) * gain[index] + bias[index]);
    });
  };
  const attend = (packed) => {
    const split = packed.map((row) => rowsOf(row, width / heads));
    return split.map((token) =>
      range(heads).flatMap((head) => {
        const scores = split.map((other) => dot(token[head], other[heads + head]) / Math.sqrt(width / heads));
        const values = split.map((other) => other[2 * heads + head]);
        return mix(softmax(scores), values);
      }),
    );
  };
  const residual = (rows, scaleName, branch) => {
    const scale = layerScale ? tensor(scaleName) : Array(width).fill(1);
    return rows.map((row, i) => row.map((value, column) => value + scale[column] * branch[i][column]));
  };

  const size = pixels.shape[2];
  const grid = size / patchSize;
  const patchAt = (top, left) =>
    range(3).flatMap((channel) =>
      range(patchSize).flatMap((y) =>
        range(patchSize).map((x) => pixels.values[(channel * size + top + y) * size + left + x]),
      ),
    );
  const patches = range(grid).flatMap((y) => range(grid).map((x) => patchAt(y * patchSize, x * patchSize)));
  const positions = positionsOn(grid, weights.get("pos_embed"), antialiasPositions);
  let tokens = [tensor("cls_token"), ...linear("patch_embed.proj", patches)].map((row, i) =>
    add(row, positions[i]),
  );
  for (const block of range(depth).map((index) => `blocks.${index}`)) {
    const attended = attend(linear(`${block}.attn.qkv`, norm(`${block}.norm1`, tokens)));
    tokens = residual(tokens, `${block}.ls1.gamma`, linear(`${block}.attn.proj`, attended));
    const hidden = linear(`${block}.mlp.fc1`, norm(`${block}.norm2`, tokens)).map((row) => row.map(gelu));
    tokens = residual(tokens, `${block}.ls2.gamma`, linear(`${block}.mlp.fc2`, hidden));
  }
  const [features] = norm("norm", tokens);
  return {
    features,
    probabilities: weights.has("head.weight") ? softmax(linear("head", [features])[0]) : [],
  };
}
