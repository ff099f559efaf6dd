import backwardKernel from "#kernels/tensor/scale_columns_backward.wgsl";
import scaleKernel from "#kernels/tensor/scale_columns.wgsl";
import { splitSums } from "../launchers/reductions.js";
import { expectShape, expectTensor } from "../shapes.js";
import { differentiate, type Gradients } from "../tape.js";
import type { Tensor } from "../tensor.js";

/** x × weight along each row, plus a residual: LayerScale. The result has the residual's type, or else x's. */
export function scaleColumns(x: Tensor, weight: Tensor, residual?: Tensor): Tensor {
  expectTensor("scaleColumns", "its input", x);
  expectShape("scaleColumns", "the weight", weight, [x.columns]);
  expectShape("scaleColumns", "the residual", residual, x.shape);
  const y = scaleInto((residual ?? x).like(), x, weight, residual);

  return differentiate(y, [x, weight, residual], (dy, gradients) => {
    if (gradients.wants(weight)) weightGradient(gradients, weight, x, dy);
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

function weightGradient(gradients: Gradients, weight: Tensor, x: Tensor, dy: Tensor): void {
  const { parts, ...grid } = splitSums(x.device, x.quads, x.rows);
  const { into, accumulate } = gradients.partials([weight], parts)[0]!;
  x.device.launch(backwardKernel, {
    ...grid,
    bind: { x, dy, weight_gradient: into },
    params: { rows: x.rows, quads: x.quads, parts },
    constants: { ACCUMULATE: accumulate },
  });
}
