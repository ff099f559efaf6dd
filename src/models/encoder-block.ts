import { add, attention, layerNorm, linear, mlp, scaleColumns } from "../autograd/ops/index.js";
import type { Tensor } from "../autograd/tensor.js";
import type { Parameters } from "../nn/parameters.js";
import type { ViTArchitecture } from "./stored.js";

export interface BlockOptions extends Pick<ViTArchitecture, "heads" | "normEpsilon" | "layerScale"> {
  /** Dropout on each branch's output. */
  drop?: (branch: Tensor) => Tensor;
  /** These see the attention's input and its projection, before they are used. */
  onNormed?: (tokens: Tensor) => void;
  onProjection?: (qkv: Tensor) => void;
}

/** timm's pre-norm Transformer block. Under mixed precision, the residual stream stays in f32. */
export function encoderBlock(
  parameters: Parameters,
  block: string,
  input: Tensor,
  options: BlockOptions,
): Tensor {
  const layer = (name: string): ReturnType<Parameters["layer"]> => parameters.layer(`${block}.${name}`);
  const norm = (x: Tensor, name: string): Tensor =>
    layerNorm(x, layer(name), { epsilon: options.normEpsilon, dtype: x.device.activationType });
  // The branch adds the residual in its own last kernel, unless something comes between.
  const addBranch = (residual: Tensor, scale: string, branch: (residual?: Tensor) => Tensor): Tensor => {
    if (options.layerScale)
      return scaleColumns(branch(), parameters.get(`${block}.${scale}.gamma`), residual);
    return options.drop ? add(residual, options.drop(branch())) : branch(residual);
  };

  const attending = norm(input, "norm1");
  options.onNormed?.(attending);
  const qkv = linear(attending, layer("attn.qkv"));
  options.onProjection?.(qkv);
  const attended = attention(qkv, options.heads);
  const middle = addBranch(input, "ls1", (skip) => linear(attended, layer("attn.proj"), skip));

  const normed = norm(middle, "norm2");
  return addBranch(middle, "ls2", (skip) => mlp(normed, layer("mlp.fc1"), layer("mlp.fc2"), skip));
}

/** A layer's weight and bias, in timm's layout. */
export function layerShapes(name: string, outputs: number, ...inputs: number[]): [string, number[]][] {
  return [
    [`${name}.weight`, [outputs, ...inputs]],
    [`${name}.bias`, [outputs]],
  ];
}

/** The tensors of all the blocks and of the norm after them, in timm's order. */
export function encoderShapes({
  depth,
  width,
  mlpWidth,
  layerScale,
}: Pick<ViTArchitecture, "depth" | "width" | "mlpWidth" | "layerScale">): [string, number[]][] {
  const scale = (name: string): [string, number[]][] => (layerScale ? [[`${name}.gamma`, [width]]] : []);
  const blocks = Array.from({ length: depth }, (_, index) => `blocks.${index}`).flatMap((block) => [
    ...layerShapes(`${block}.norm1`, width),
    ...layerShapes(`${block}.attn.qkv`, 3 * width, width),
    ...layerShapes(`${block}.attn.proj`, width, width),
    ...scale(`${block}.ls1`),
    ...layerShapes(`${block}.norm2`, width),
    ...layerShapes(`${block}.mlp.fc1`, mlpWidth, width),
    ...layerShapes(`${block}.mlp.fc2`, width, mlpWidth),
    ...scale(`${block}.ls2`),
  ]);
  return [...blocks, ...layerShapes("norm", width)];
}
