import forward from "#kernels/norm/layer_norm.wgsl";
import backward from "#kernels/norm/layer_norm_backward.wgsl";
import type { DType } from "../../gpu/kernel.js";
import { rowTeams } from "../launchers/reductions.js";
import { expectShape } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";
import type { Affine } from "./linear.js";
import { affineBackward } from "./scale-columns.js";

/** Normalises each row, in f32. The result has x's type unless `dtype` gives another. */
export function layerNorm(
  x: Tensor,
  layer: Required<Affine>,
  { epsilon = 1e-6, dtype }: { epsilon?: number; dtype?: DType } = {},
): Tensor {
  const { device, rows, columns } = x;
  const { weight, bias } = layer;
  expectShape("layerNorm", "the weight", weight, [columns]);
  expectShape("layerNorm", "the bias", bias, [columns]);

  const y = x.like({ dtype });
  const statistics = x.like({ shape: [2 * rows], dtype: "f32" });
  const launch = { ...rowTeams(device, rows), params: { rows, columns, epsilon } };
  device.launch(forward, { ...launch, bind: { x, weight, bias, y, statistics } });

  return differentiate(y, [x, weight, bias], (dy, gradients) => {
    affineBackward(gradients, layer, { x, dy, statistics });
    if (gradients.wants(x)) {
      const { into: dx, accumulate } = gradients.target(x);
      const bind = { x, weight, statistics, dy, dx };
      device.launch(backward, { ...launch, bind, constants: { ACCUMULATE: accumulate } });
    }
  });
}
