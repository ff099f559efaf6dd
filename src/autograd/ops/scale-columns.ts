import affineBackwardKernel from "#kernels/norm/affine_backward.wgsl";
import scaleKernel from "#kernels/tensor/scale_columns.wgsl";
import { partialsFor, splitSums } from "../launchers/reductions.js";
import { expectShape } from "../shapes.js";
import { differentiate, type Gradients } from "../tape.js";
import type { Tensor } from "../tensor.js";
import type { Affine } from "./linear.js";

/** x × weight along each row, plus a residual: LayerScale. The result has the residual's type, or else x's. */
export function scaleColumns(x: Tensor, weight: Tensor, residual?: Tensor): Tensor {
  expectShape("scaleColumns", "the weight", weight, [x.columns]);
  expectShape("scaleColumns", "the residual", residual, x.shape);
  const y = scaleInto((residual ?? x).like(), x, weight, residual);

  return differentiate(y, [x, weight, residual], (dy, gradients) => {
    affineBackward(gradients, { weight }, { x, dy });
    if (gradients.wants(x)) gradients.add(x, scaleInto(x.like(), dy, weight));
    gradients.add(residual, dy);
  });
}

function scaleInto(y: Tensor, x: Tensor, weight: Tensor, residual?: Tensor): Tensor {
  const count = x.rows * x.quads;
  x.device.launch(scaleKernel, {
    bind: { x, weight, residual, y },
    params: { count, quads: x.quads },
    constants: { RESIDUAL: !!residual },
    threads: count,
  });
  return y;
}

/** The gradients of a weight and a bias on each column of x, which `statistics` normalise if given. */
export function affineBackward(
  gradients: Gradients,
  layer: Affine,
  { x, dy, statistics }: { x: Tensor; dy: Tensor; statistics?: Tensor },
): void {
  const { parts, ...grid } = splitSums(x.device, x.quads, x.rows);
  const [weight, bias] = [layer.weight, layer.bias].map((parameter) =>
    gradients.wants(parameter) ? partialsFor(gradients.target(parameter), parts) : undefined,
  );
  if (!weight && !bias) return;
  x.device.launch(affineBackwardKernel, {
    ...grid,
    bind: { x, statistics, dy, weight_gradient: weight?.into, bias_gradient: bias?.into },
    params: { rows: x.rows, quads: x.quads, parts },
    constants: {
      NORMALISED: !!statistics,
      WEIGHT: !!weight,
      BIAS: !!bias,
      ACCUMULATE_WEIGHT: !!weight?.accumulate,
      ACCUMULATE_BIAS: !!bias?.accumulate,
    },
  });
  weight?.gather();
  bias?.gather();
}
