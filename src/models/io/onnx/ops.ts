// Each op that layers use, as ONNX operators. Feature maps are channels first in the graph, as ONNX has them.
import { geometryOf, type Sliding } from "../../../autograd/launchers/sliding.js";
import { DEFAULT_EPSILON } from "../../../autograd/ops/batch-norm.js";
import type { Pooling } from "../../../autograd/ops/pool.js";
import { rotationTables, type Rotation } from "../../../autograd/ops/rotary.js";
import { product, type Shape } from "../../../autograd/tensor.js";
import { channelsOf } from "../../../nn/layers.js";
import type { Affine, Norm, NormOptions, Ops, Value } from "../../../nn/ops.js";
import { shapeOps } from "../../../nn/outline.js";
import type { Attributes, Graph } from "./graph.js";

/** A value in a graph. Its shape is that of a batch of one, channels last. */
export interface Named extends Value {
  name: string;
}

/** Each op adds its operators to the graph, and gives the name of the result. */
type Translations = { [Op in keyof Ops]: (...inputs: Parameters<Ops[Op]>) => string };

/** `weightOf` adds a parameter to the graph. */
export function onnxOps(graph: Graph, weightOf: (name: string) => string): Ops {
  type ByName<Result> = Record<keyof Ops, (...inputs: never[]) => Result>;
  const shapes: ByName<Value | void> = shapeOps({
    parameters: new Map(),
    fits: true,
    normsSingleValues: false,
  });
  const names: ByName<string> = translations(graph, weightOf);
  const ops = (Object.keys(names) as (keyof Ops)[]).map((op) => [
    op,
    (...inputs: never[]) => ({ ...shapes[op](...inputs), name: names[op](...inputs) }),
  ]);
  return Object.fromEntries(ops) as Ops;
}

export function nameOf(x: Value): string {
  return (x as Named).name;
}

export function channelsFirst(graph: Graph, x: string, shape: Shape): string {
  return shape.length === 4 ? graph.node("Transpose", [x], { perm: [0, 3, 1, 2] }) : x;
}

function translations(graph: Graph, weightOf: (name: string) => string): Translations {
  const node = graph.node.bind(graph);
  const last = (x: Value): string =>
    x.shape.length === 4 ? node("Transpose", [nameOf(x)], { perm: [0, 2, 3, 1] }) : nameOf(x);
  const axisOf = ({ shape }: Value, axis: number): number => (shape.length === 4 ? [0, 2, 3, 1][axis] : axis);
  const plus = (x: string, other?: Value): string => (other ? node("Add", [x, nameOf(other)]) : x);
  const times = (x: string, factor: number): string =>
    factor === 1 ? x : node("Mul", [x, graph.scalar(factor)]);
  /** A length of 0 keeps the batch's. */
  const reshaped = (x: string, ...sample: Shape): string =>
    node("Reshape", [x, graph.integers([0, ...sample])]);
  /** For the operators that work along the last axis. */
  const rowwise = (x: Value, apply: (rows: string) => string, residual?: Value): string =>
    plus(channelsFirst(graph, apply(last(x)), x.shape), residual);

  const linear = (x: string, { weight, bias }: Affine): string =>
    plus(node("MatMul", [x, node("Transpose", [nameOf(weight)], { perm: [1, 0] })]), bias);
  const gelu = (x: string): string => {
    const erf = node("Erf", [node("Div", [x, graph.scalar(Math.SQRT2)])]);
    return times(node("Mul", [x, node("Add", [erf, graph.scalar(1)])]), 0.5);
  };
  const gate = (x: Value, logits: Value): string =>
    node("Mul", [nameOf(x), node("Sigmoid", [nameOf(logits)])]);
  const window = (pooling: Pooling): Attributes => {
    const { size, stride, padding } = geometryOf(pooling.size, pooling);
    return { kernel_shape: size, strides: stride, pads: [...padding, ...padding] };
  };
  const convolution = (x: Value, { weight, bias }: Affine, sliding: Sliding): string => {
    const [, inputs, height, width] = weight.shape;
    const attributes = { ...window({ ...sliding, size: [height, width] }), group: channelsOf(x) / inputs };
    return node("Conv", [x, weight, ...(bias ? [bias] : [])].map(nameOf), attributes);
  };
  const batchNorm = (
    x: string,
    norm: Norm,
    { epsilon = DEFAULT_EPSILON, residual, relu }: NormOptions,
  ): string => {
    const tensors = [norm.weight, norm.bias, norm.runningMean, norm.runningVariance].map(nameOf);
    const y = plus(node("BatchNormalization", [x, ...tensors], { epsilon: { float: epsilon } }), residual);
    return relu ? node("Relu", [y]) : y;
  };
  const concatenate = (parts: Value[]): string =>
    node("Concat", parts.map(nameOf), { axis: axisOf(parts[0], parts[0].shape.length - 1) });

  /** For the first `queries` tokens, each of which attends to all. */
  const attention = (qkv: Value, heads: number, queries: number): string => {
    const [, tokens, packed] = qkv.shape;
    const [width, headSize] = [packed / 3, packed / 3 / heads];
    const byHead = (third: number, count: number, perm: number[]): string => {
      const [starts, ends] = [
        [0, third * width],
        [count, (third + 1) * width],
      ];
      const part = node("Slice", [
        nameOf(qkv),
        ...[starts, ends, [1, 2]].map((list) => graph.integers(list)),
      ]);
      return node("Transpose", [reshaped(part, count, heads, headSize)], { perm });
    };
    const scores = times(
      node("MatMul", [byHead(0, queries, [0, 2, 1, 3]), byHead(1, tokens, [0, 2, 3, 1])]),
      headSize ** -0.5,
    );
    const attended = node("MatMul", [node("Softmax", [scores]), byHead(2, tokens, [0, 2, 1, 3])]);
    return reshaped(node("Transpose", [attended], { perm: [0, 2, 1, 3] }), queries, width);
  };

  const columns = (x: string, start: number, end: number): string =>
    node("Slice", [x, ...[start, end, -1].map((value) => graph.integers([value]))]);
  const constant = (values: number[], shape: Shape): string =>
    node("Reshape", [graph.floats(values), graph.integers([...shape])]);
  const rotary = (qkv: Value, rotation: Rotation): string => {
    const [, tokens, packed] = qkv.shape;
    const [turned, headSize] = [(2 * packed) / 3, packed / 3 / rotation.heads];
    const [cosines, sines] = rotationTables(tokens, headSize, rotation).map((table) =>
      constant(table, [tokens, 1, headSize]),
    );
    const x = reshaped(columns(nameOf(qkv), 0, turned), tokens, 2 * rotation.heads, headSize);
    const partners = node("Concat", [columns(x, headSize / 2, headSize), columns(x, 0, headSize / 2)], {
      axis: 3,
    });
    const y = node("Add", [node("Mul", [x, cosines]), node("Mul", [partners, sines])]);
    return node("Concat", [reshaped(y, tokens, turned), columns(nameOf(qkv), turned, packed)], { axis: 2 });
  };

  return {
    parameter: weightOf,
    rotary,
    zeros: (shape) => constant(new Array<number>(product(shape)).fill(0), shape),
    swiglu: (x) =>
      rowwise(x, (rows) => {
        const hidden = channelsOf(x) / 2;
        const [gates, values] = [0, hidden].map((start) => columns(rows, start, start + hidden));
        return node("Mul", [node("Mul", [gates, node("Sigmoid", [gates])]), values]);
      }),
    convolution,
    concatenate,
    depthwiseConvolution: convolution,
    gate,
    dropout: nameOf,
    fullPrecision: nameOf,
    // A widened map holds only the channels placed so far.
    widen: nameOf,
    place: (whole, x) => ((whole as Named).name = concatenate([whole, x])),
    add: (x, other) => plus(nameOf(x), other),
    relu: (x, { scale = 1, residual } = {}) => node("Relu", [plus(times(nameOf(x), scale), residual)]),
    gelu: (x) => gelu(nameOf(x)),
    silu: (x) => gate(x, x),
    linear: (x, layer, residual) => rowwise(x, (rows) => linear(rows, layer), residual),
    mlp: (x, first, second, residual) =>
      rowwise(x, (rows) => linear(gelu(linear(rows, first)), second), residual),
    scaleColumns: (x, weight, residual) =>
      rowwise(x, (rows) => node("Mul", [rows, nameOf(weight)]), residual),
    layerNorm: (x, { weight, bias }, { epsilon = 1e-6 }) =>
      rowwise(x, (rows) =>
        node("LayerNormalization", [rows, nameOf(weight), nameOf(bias)], { epsilon: { float: epsilon } }),
      ),
    normalise: (x, { mean, std }) =>
      rowwise(x, (rows) => node("Div", [node("Sub", [rows, graph.floats(mean)]), graph.floats(std)])),
    batchNorm: (x, norm, options) => batchNorm(nameOf(x), norm, options),
    normalisedConvolution: (x, weight, norm, options) =>
      batchNorm(convolution(x, { weight }, options), norm, options),
    maxPool: (x, pooling) => node("MaxPool", [nameOf(x)], window(pooling)),
    averagePool: (x, { countPadding = true, ...pooling }) =>
      node("AveragePool", [nameOf(x)], { ...window(pooling), count_include_pad: Number(countPadding) }),
    globalAveragePool: (x) => node("Flatten", [node("GlobalAveragePool", [nameOf(x)])]),
    mean: (x, axis) => node("ReduceMean", [last(x)], { axes: [axis], keepdims: 0 }),
    reshape: (x, shape) => channelsFirst(graph, reshaped(last(x), ...shape.slice(1)), shape),
    slice: (x, axis, start, end = x.shape[axis]) =>
      node("Slice", [nameOf(x), ...[start, end, axisOf(x, axis)].map((value) => graph.integers([value]))]),
    assembleTokens(patches, prefix, positions) {
      const prefixed = (tokens: string): string => {
        if (prefix.length === 0) return tokens;
        const batch = node("Shape", [tokens], { end: 1 });
        const shape = node("Concat", [batch, graph.integers([1, 1])], { axis: 0 });
        return node("Concat", [...prefix.map((each) => node("Expand", [nameOf(each), shape])), tokens], {
          axis: 1,
        });
      };
      if (positions.shape[1] > patches.shape[1]) return plus(prefixed(nameOf(patches)), positions);
      return prefixed(plus(nameOf(patches), positions));
    },
    attention: (qkv, heads) => attention(qkv, heads, qkv.shape[1]),
    classAttention: (qkv, heads) => attention(qkv, heads, 1),
  };
}
