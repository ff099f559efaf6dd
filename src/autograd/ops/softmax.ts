import forward from "#kernels/loss/softmax.wgsl";
import backward from "#kernels/loss/softmax_backward.wgsl";
import { rowTeams } from "../launchers/reductions.js";
import { expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

/** Along the last axis. */
export function softmax(logits: Tensor): Tensor {
  expectTensor("softmax", "its input", logits);
  const { device, rows, columns } = logits;
  const launch = { ...rowTeams(device, rows), params: { rows, columns } };
  const probabilities = logits.like();
  device.launch(forward, { ...launch, bind: { logits, probabilities } });

  return differentiate(probabilities, [logits], (dy, gradients) => {
    const dx = logits.like();
    device.launch(backward, { ...launch, bind: { probabilities, dy, x_gradient: dx } });
    gradients.add(logits, dx);
  });
}
