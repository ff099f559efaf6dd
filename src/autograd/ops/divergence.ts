import kernel from "#kernels/loss/divergence.wgsl";
import { rowTeams } from "../launchers/reductions.js";
import { expectAxes, expectShape } from "../shapes.js";
import { differentiate } from "../tape.js";
import { copyInto, type Tensor } from "../tensor.js";
import { softmax } from "./softmax.js";

/**
 * Each sample's KL(softmax(target / T) ‖ softmax(logits / T)), as [samples, 1]. The target is a constant, and
 * gets no gradient.
 */
export function divergence(target: Tensor, logits: Tensor, temperature: number = 1): Tensor {
  expectAxes("divergence", "the logits", logits, ["samples", "classes"]);
  expectShape("divergence", "the target", target, logits.shape);
  const { device, rows, columns } = logits;
  const scale = 1 / temperature;
  const softened = (x: Tensor): Tensor => copyInto(x.like(), x, { scale });
  const inputs = { logits: softened(logits), wanted: softmax(softened(target)) };

  const launch = (result: Tensor, dy?: Tensor): Tensor => {
    device.launch(kernel, {
      ...rowTeams(device, rows),
      bind: { ...inputs, dy, result },
      params: { rows, columns, scale },
      constants: { BACKWARD: !!dy },
    });
    return result;
  };
  const divergences = launch(logits.like({ shape: [rows, 1] }));
  return differentiate(divergences, [logits], (dy, gradients) =>
    gradients.add(logits, launch(logits.like(), dy)),
  );
}
