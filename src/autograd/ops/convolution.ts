import { inputGradientProducts, windowsOf } from "../launchers/gemm-windows.js";
import { gemm, matrixOf, transposed, type Matrix } from "../launchers/gemm.js";
import { inParts } from "../parts.js";
import { expectAxes, expectLayer, expectShape, expectTensor } from "../shapes.js";
import { geometryOf, slidOutput, type Geometry, type Sliding } from "../launchers/sliding.js";
import { suitsWinograd, Winograd, type Epilogue } from "../launchers/winograd.js";
import { sumIntoGradient } from "../launchers/reductions.js";
import { differentiate, needsGradient, recalled, type Backward } from "../tape.js";
import type { Target } from "../partial-sums.js";
import { clear, type Tensor } from "../tensor.js";
import { layerBackward, weightMatrix, type Affine } from "./linear.js";
import { withoutIdleTaps } from "./idle-taps.js";

/** x [images, height, width, channels] with a weight [outputs, height, width, channels]. */
export function convolution(x: Tensor, layer: Affine, sliding: Sliding = {}): Tensor {
  expectTensor("convolution", "its input", x);
  expectLayer("convolution", layer);
  expectShape("convolution", "the bias", layer.bias, layer.weight.shape.slice(0, 1));
  return convolve(x, layer.weight, sliding, { bias: layer.bias });
}

/** Only the bias of the epilogue has a gradient, so the rest is for passes that need none. By default it takes the faster method. */
export function convolve(
  x: Tensor,
  filters: Tensor,
  sliding: Sliding,
  epilogue: Epilogue,
  method?: Method,
): Tensor {
  expectAxes("convolution", "the weight", filters, ["outputs", "height", "width", "channels"]);
  expectShape(
    "convolution",
    `the weight for [${x.shape.join(", ")}]`,
    filters,
    filters.shape.with(3, x.columns),
  );
  const y = slidOutput("convolution", x, geometryOfFilters(filters, sliding), filters.shape[0]);
  expectShape("convolution", "the residual", epilogue.residual, y.shape);

  const { weight, geometry } = withoutIdleTaps(x, filters, geometryOfFilters(filters, sliding));
  const inputs = [x, weight, epilogue.bias];
  method ??= suitsWinograd(x, weight, geometry, needsGradient(inputs)) ? byWinograd : byWindows;
  return differentiate(y, inputs, method({ x, y, weight, geometry, epilogue }));
}

/** A way to compute it, which launches the forward pass and gives the backward one. */
type Method = (convolution: Convolution) => Backward;

interface Convolution extends Record<"x" | "y" | "weight", Tensor> {
  geometry: Geometry;
  epilogue: Epilogue;
}

/** As products that read each window in place. */
function byWindows({ x, y, weight, geometry, epilogue }: Convolution): Backward {
  const b = transposed(weightMatrix(weight));
  inParts({ x, y, residual: epilogue.residual }, ({ x, y, residual }) =>
    gemm({ label: "convolution", a: windowsFor(x, y, geometry), b, c: matrixOf(y), ...epilogue, residual }),
  );
  return (dy, gradients) => {
    inParts({ x: gradients.wants(weight) ? recalled(x) : x, dy }, ({ x, dy }) =>
      layerBackward(gradients, { weight, bias: epilogue.bias }, dy, windowsFor(x, dy, geometry)),
    );
    if (gradients.wants(x)) inputGradient(gradients.target(x), dy, weight, geometry);
  };
}

export function byWinograd({ x, y, weight, epilogue }: Convolution): Backward {
  const winograd = new Winograd(weight);
  winograd.forward(x, y, epilogue);
  return (dy, gradients) => {
    const targetOf = (tensor: Tensor): Target | undefined =>
      gradients.wants(tensor) ? gradients.target(tensor) : undefined;
    inParts({ dy }, ({ dy }) => sumIntoGradient(gradients, epilogue.bias, dy));
    const targets = { input: targetOf(x), weight: targetOf(weight) };
    winograd.backward(targets.weight ? recalled(x) : x, dy, targets);
  };
}

function inputGradient({ into, accumulate }: Target, dy: Tensor, weight: Tensor, geometry: Geometry): void {
  inParts({ dx: into, dy }, ({ dx, dy }) => {
    const label = "convolution, input gradient";
    // A filter that covers the whole image is a linear layer. As windows on dy, all but one tap would be padding.
    if (geometry.size.every((side, axis) => side === dx.shape[axis + 1] && geometry.padding[axis] === 0))
      return gemm({ label, a: matrixOf(dy), b: weightMatrix(weight), c: weightMatrix(dx), accumulate });
    const products = inputGradientProducts({ dx, dy, weight }, geometry);
    // A stride longer than the filter passes over some pixels.
    if (!accumulate && products.reduce((rows, { c }) => rows + c.rows, 0) < dx.rows) clear(dx);
    for (const product of products) gemm({ label, ...product, accumulate });
  });
}

function windowsFor(x: Tensor, { shape: [, height, width] }: Tensor, geometry: Geometry): Matrix {
  return windowsOf(x, [height, width], geometry);
}

export function geometryOfFilters({ shape: [, height, width] }: Tensor, sliding: Sliding): Geometry {
  return geometryOf([height, width], sliding);
}
