import forward from "#kernels/sliding/pool.wgsl";
import backward from "#kernels/sliding/pool_backward.wgsl";
import { InputError } from "../../errors.js";
import { inParts } from "../parts.js";
import { expectAxes, expectTensor } from "../shapes.js";
import {
  geometryOf,
  slidingLaunch,
  slidOutput,
  type Geometry,
  type Pair,
  type Sliding,
} from "../launchers/sliding.js";
import { differentiate, needsGradient } from "../tape.js";
import { formatShape, type Tensor } from "../tensor.js";
import { reshape } from "./reshape.js";
import { mean } from "./sum.js";

/** The winning tap is saved in a byte. */
const MOST_TAPS = 256;

export interface Pooling extends Sliding {
  size: number | Pair;
}

/** The largest value in each window over x [images, height, width, channels]. */
export function maxPool(x: Tensor, pooling: Pooling): Tensor {
  expectTensor("maxPool", "its input", x);
  return pool("maxPool", x, geometryOf(pooling.size, pooling), { MAXIMUM: true, COUNT_PADDING: false });
}

/** The mean of each window. Padding counts as zeros, unless `countPadding` is false. */
export function averagePool(x: Tensor, pooling: Pooling & { countPadding?: boolean }): Tensor {
  expectTensor("averagePool", "its input", x);
  const mode = { MAXIMUM: false, COUNT_PADDING: pooling.countPadding ?? true };
  return pool("averagePool", x, geometryOf(pooling.size, pooling), mode);
}

/** The mean of each whole image, as [images, channels]. */
export function globalAveragePool(x: Tensor): Tensor {
  expectTensor("globalAveragePool", "its input", x);
  expectAxes("globalAveragePool", "the input", x, ["images", "height", "width", "channels"]);
  const [images, height, width, channels] = x.shape;
  return mean(reshape(x, [images, height * width, channels]), 1);
}

function pool(
  op: string,
  x: Tensor,
  geometry: Geometry,
  mode: Record<"MAXIMUM" | "COUNT_PADDING", boolean>,
): Tensor {
  const { size, padding } = geometry;
  if (size[0] * size[1] > MOST_TAPS || padding.some((amount, axis) => amount >= size[axis])) {
    throw new InputError(
      `${op}: a window of ${formatShape(size)} must be wider than its padding, and at most ${MOST_TAPS} pixels.`,
    );
  }
  const y = slidOutput(op, x, geometry);
  const saves = mode.MAXIMUM && needsGradient([x]);
  const winners = saves ? y.like({ shape: y.shape.with(-1, y.quads), dtype: "u32" }) : undefined;
  inParts({ x, y, winners }, (bind) => {
    const { constants, ...launch } = slidingLaunch(geometry, { ...bind, owned: bind.y });
    x.device.launch(forward, { ...launch, bind, constants: { ...constants, ...mode, SAVE_WINNERS: saves } });
  });

  return differentiate(y, [x], (dy, gradients) => {
    const { into, accumulate } = gradients.target(x);
    inParts({ x_gradient: into, dy, winners }, (bind) => {
      const { constants, ...launch } = slidingLaunch(geometry, {
        x: bind.x_gradient,
        y: bind.dy,
        owned: bind.x_gradient,
      });
      x.device.launch(backward, {
        ...launch,
        bind,
        constants: { ...constants, ...mode, ACCUMULATE: accumulate },
      });
    });
  });
}
