import forward from "#kernels/norm/layer_norm.wgsl";
import backward from "#kernels/norm/layer_norm_backward.wgsl";
import type { DType } from "../../gpu/kernel.js";
import { roundUp } from "../../gpu/memory.js";
import { coreOf } from "../cores/index.js";
import { rowTeams } from "../launchers/reductions.js";
import { expectLayer, expectShape, expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";
import type { Affine } from "./linear.js";

/** Normalises each row, in f32. The result has x's type unless `dtype` gives another. */
export function layerNorm(
  x: Tensor,
  layer: Required<Affine>,
  { epsilon = 1e-6, dtype }: { epsilon?: number; dtype?: DType } = {},
): Tensor {
  expectTensor("layerNorm", "its input", x);
  expectLayer("layerNorm", layer);
  const { device, rows, columns } = x;
  const { weight, bias } = layer;
  expectShape("layerNorm", "the weight", weight, [columns]);
  expectShape("layerNorm", "the bias", bias, [columns]);

  const y = x.like({ dtype });
  const statistics = x.like({ shape: [2 * rows], dtype: "f32" });
  const bind = { x, weight, bias, y, statistics };
  device.launch(forward, { ...rowTeams(device, rows), params: { rows, columns, epsilon }, bind });

  return differentiate(y, [x, weight, bias], (dy, gradients) => {
    const { span, team, slices, ...grid } = backwardGrid(x);
    const dx = gradients.wants(x) ? gradients.target(x) : undefined;
    // An f32 residual stream between f16 products.
    const f16Copy = dx && x.dtype === "f32" && y.dtype === "f16" ? gradients.addF16Copy(dx.into) : undefined;
    const [dWeight, dBias] = gradients.partials([weight, bias], grid.groups);
    device.launch(backward, {
      ...grid,
      bind: {
        ...bind,
        dy,
        x_gradient: dx?.into,
        f16_copy: f16Copy,
        weight_gradient: dWeight?.into,
        bias_gradient: dBias?.into,
      },
      params: { rows, columns, span },
      constants: {
        TEAM: team,
        SLICES: slices,
        INPUT: !!dx,
        F16_COPY: !!f16Copy,
        WEIGHT: !!dWeight,
        BIAS: !!dBias,
        ACCUMULATE: !!dx?.accumulate,
        ACCUMULATE_WEIGHT: !!dWeight?.accumulate,
        ACCUMULATE_BIAS: !!dBias?.accumulate,
      },
    });
  });
}

const LARGEST_WORKGROUP = 256;

/** A team is as small as lets each thread hold its share of a row in registers. */
function backwardGrid({
  device,
  rows,
  quads,
}: Tensor): Record<"workgroup" | "groups" | "span" | "team" | "slices", number> {
  const { mostQuads, fewestThreads } = coreOf(device).normGradient;
  const team = Math.min(Math.max(2 ** Math.ceil(Math.log2(quads / mostQuads)), 8), LARGEST_WORKGROUP);
  const workgroup = Math.max(team, fewestThreads);
  const span = roundUp(rows / device.tuning.busyGroups, workgroup / team);
  return { workgroup, groups: Math.ceil(rows / span), span, team, slices: Math.ceil(quads / team) };
}
