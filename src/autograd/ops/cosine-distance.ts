import kernel from "#kernels/loss/cosine_distance.wgsl";
import { rowTeams } from "../launchers/reductions.js";
import { expectShape, expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

/** 1 − cos of the angle between each row of a and of b. The last axis becomes 1. */
export function cosineDistance(a: Tensor, b: Tensor): Tensor {
  expectTensor("cosineDistance", "its input", a);
  expectShape("cosineDistance", "the second tensor", b, a.shape);
  const distances = launch(a.like({ shape: a.shape.with(-1, 1) }), a, b);

  return differentiate(distances, [a, b], (dy, gradients) => {
    if (gradients.wants(a)) gradients.add(a, launch(a.like(), a, b, dy));
    if (gradients.wants(b)) gradients.add(b, launch(b.like(), b, a, dy));
  });
}

function launch(result: Tensor, a: Tensor, b: Tensor, dy?: Tensor): Tensor {
  const { device, rows, columns } = a;
  device.launch(kernel, {
    ...rowTeams(device, rows),
    bind: { a, b, dy, result },
    params: { rows, columns },
    constants: { BACKWARD: !!dy },
  });
  return result;
}
