import { inputGradientProducts, windowsOf } from "../launchers/gemm-windows.js";
import { gemm, matrixOf, transposed, type Gemm, type Matrix } from "../launchers/gemm.js";
import { inParts } from "../parts.js";
import { expectAxes, expectLayer, expectShape, expectTensor } from "../shapes.js";
import { geometryOf, slidOutput, type Geometry, type Sliding } from "../launchers/sliding.js";
import { differentiate, recalled } from "../tape.js";
import type { Target } from "../partial-sums.js";
import { clear, type Tensor } from "../tensor.js";
import { layerBackward, weightMatrix, type Affine } from "./linear.js";

/** x [images, height, width, channels] with a weight [outputs, height, width, channels], as implicit GEMMs. */
export function convolution(x: Tensor, layer: Affine, sliding: Sliding = {}): Tensor {
  expectTensor("convolution", "its input", x);
  expectLayer("convolution", layer);
  const { weight, bias } = layer;
  expectShape("convolution", "the bias", bias, weight.shape.slice(0, 1));
  const y = convolve(x, weight, sliding, { bias });
  const geometry = geometryOfFilters(weight, sliding);

  return differentiate(y, [x, weight, bias], (dy, gradients) => {
    inParts({ x: gradients.wants(weight) ? recalled(x) : x, dy }, ({ x, dy }) =>
      layerBackward(gradients, layer, dy, windowsFor(x, dy, geometry)),
    );
    if (gradients.wants(x)) inputGradient(gradients.target(x), dy, weight, geometry);
  });
}

/** The forward pass alone, unknown to the tape. */
export function convolve(
  x: Tensor,
  weight: Tensor,
  sliding: Sliding,
  epilogue: Pick<Gemm, "bias" | "scaled" | "residual" | "relu">,
): Tensor {
  expectAxes("convolution", "the weight", weight, ["outputs", "height", "width", "channels"]);
  expectShape(
    "convolution",
    `the weight for [${x.shape.join(", ")}]`,
    weight,
    weight.shape.with(3, x.columns),
  );
  const geometry = geometryOfFilters(weight, sliding);
  const y = slidOutput("convolution", x, geometry, weight.shape[0]);
  expectShape("convolution", "the residual", epilogue.residual, y.shape);

  const b = transposed(weightMatrix(weight));
  inParts({ x, y, residual: epilogue.residual }, ({ x, y, residual }) =>
    gemm({ label: "convolution", a: windowsFor(x, y, geometry), b, c: matrixOf(y), ...epilogue, residual }),
  );
  return y;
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
