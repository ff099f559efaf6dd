import forward from "#kernels/loss/softmax.wgsl";
import backward from "#kernels/loss/softmax_backward.wgsl";
import type { Launch } from "../../gpu/dispatch.js";
import { rowTeams } from "../launchers/reductions.js";
import { expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

/** Along the last axis. */
export function softmax(logits: Tensor): Tensor {
  expectTensor("softmax", "its input", logits);
  const probabilities = logits.like();
  logits.device.launch(forward, { ...overRows(logits), bind: { logits, probabilities } });
  return differentiate(probabilities, [logits], (dy, gradients) =>
    gradients.add(logits, softmaxBackward(probabilities, dy)),
  );
}

/** The logits' gradient, from that of their probabilities. */
export function softmaxBackward(probabilities: Tensor, dy: Tensor): Tensor {
  const dx = probabilities.like();
  dx.device.launch(backward, { ...overRows(dx), bind: { probabilities, dy, x_gradient: dx } });
  return dx;
}

function overRows({ device, rows, columns }: Tensor): Omit<Launch, "bind"> {
  return { ...rowTeams(device, rows), params: { rows, columns } };
}
