import kernel from "#kernels/loss/cross_entropy.wgsl";
import { InputError } from "../../errors.js";
import { rowTeams } from "../launchers/reductions.js";
import { expectAxes, expectShape, expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

/**
 * Each sample's softmax cross-entropy, times its class's weight, as [samples, 1]. Labels are u32 indices.
 * `smoothing` is the share of each target that is spread evenly over all classes.
 */
export function crossEntropy(
  logits: Tensor,
  labels: Tensor,
  classWeights?: Tensor,
  smoothing: number = 0,
): Tensor {
  expectTensor("crossEntropy", "the logits", logits);
  expectTensor("crossEntropy", "the labels", labels);
  const { device, rows, columns } = logits;
  expectAxes("crossEntropy", "the logits", logits, ["samples", "classes"]);
  expectShape("crossEntropy", "the labels", labels, [rows]);
  expectShape("crossEntropy", "the class weights", classWeights, [columns]);
  if (!(smoothing >= 0 && smoothing <= 1))
    throw new InputError(`crossEntropy: the smoothing must be from 0 to 1, not ${smoothing}.`);
  labels.expectIndicesBelow(columns, `crossEntropy: with ${columns} classes, a label`);

  const launch = (result: Tensor, dy?: Tensor): Tensor => {
    device.launch(kernel, {
      ...rowTeams(device, rows),
      bind: { logits, labels, class_weights: classWeights, dy, result },
      params: { rows, columns, smoothing },
      constants: { WEIGHTED: !!classWeights, SMOOTHED: smoothing > 0, BACKWARD: !!dy },
    });
    return result;
  };
  const losses = launch(logits.like({ shape: [rows, 1] }));
  return differentiate(losses, [logits], (dy, gradients) => gradients.add(logits, launch(logits.like(), dy)));
}
