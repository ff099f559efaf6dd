import kernel from "#kernels/sliding/depthwise.wgsl";
import weightKernel from "#kernels/sliding/depthwise_backward_weight.wgsl";
import { inParts } from "../parts.js";
import { splitSums, sumIntoGradient } from "../launchers/reductions.js";
import { expectAxes, expectLayer, expectShape, expectTensor } from "../shapes.js";
import { slidingLaunch, slidOutput, type Geometry, type Sliding } from "../launchers/sliding.js";
import { differentiate, type Gradients } from "../tape.js";
import type { Tensor } from "../tensor.js";
import { geometryOfFilters } from "./convolution.js";
import { withoutIdleTaps } from "./idle-taps.js";
import type { Affine } from "./linear.js";

const OP = "depthwiseConvolution";

/** Each channel of x [images, height, width, channels] by its own filter, of [channels, height, width, 1]. */
export function depthwiseConvolution(x: Tensor, layer: Affine, sliding: Sliding = {}): Tensor {
  expectLayer(OP, layer);
  expectTensor(OP, "its input", x);
  const { weight: filters, bias } = layer;
  expectAxes(OP, "the weight", filters, ["channels", "height", "width", "1"]);
  const asked = geometryOfFilters(filters, sliding);
  expectShape(OP, `the weight for [${x.shape.join(", ")}]`, filters, [x.columns, ...asked.size, 1]);
  expectShape(OP, "the bias", bias, [x.columns]);

  const y = slidOutput(OP, x, asked);
  const { weight, geometry } = withoutIdleTaps(x, filters, asked);
  inParts({ x, y }, ({ x, y }) => {
    const { constants, ...launch } = slidingLaunch(geometry, { x, y, owned: y });
    x.device.launch(kernel, {
      ...launch,
      bind: { source: x, weight, bias, result: y },
      constants: { ...constants, BACKWARD: false, BIAS: !!bias, ACCUMULATE: false },
    });
  });

  return differentiate(y, [x, weight, bias], (dy, gradients) => {
    inParts({ x, dy }, ({ x, dy }) => {
      if (gradients.wants(weight)) weightGradient(gradients, weight, x, dy, geometry);
      sumIntoGradient(gradients, bias, dy);
    });
    if (!gradients.wants(x)) return;
    const { into, accumulate } = gradients.target(x);
    inParts({ dx: into, dy }, ({ dx, dy }) => {
      const { constants, ...launch } = slidingLaunch(geometry, { x: dx, y: dy, owned: dx });
      x.device.launch(kernel, {
        ...launch,
        label: "depthwise, input gradient",
        bind: { source: dy, weight, bias: undefined, result: dx },
        constants: { ...constants, BACKWARD: true, BIAS: false, ACCUMULATE: accumulate },
      });
    });
  });
}

function weightGradient(
  gradients: Gradients,
  weight: Tensor,
  x: Tensor,
  dy: Tensor,
  geometry: Geometry,
): void {
  const { params, constants } = slidingLaunch(geometry, { x, y: dy, owned: dy });
  const { parts, ...grid } = splitSums(x.device, x.quads, dy.rows);
  const partials = gradients.partials([weight], parts)[0]!;
  x.device.launch(weightKernel, {
    ...grid,
    bind: { x, dy, weight_gradient: partials.into },
    params: { ...params, count: parts * x.quads, span: Math.ceil(params.lines / parts) },
    constants: { ...constants, ACCUMULATE: partials.accumulate },
  });
}
