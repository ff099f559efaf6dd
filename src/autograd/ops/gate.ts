import gateKernel from "#kernels/tensor/gate.wgsl";
import backwardKernel from "#kernels/tensor/gate_backward.wgsl";
import { splitSums, sumInto } from "../launchers/reductions.js";
import { inParts } from "../parts.js";
import { expectAxes, expectShape } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

/** x × sigmoid(logits), with a logit for each channel of each image: squeeze-and-excitation's last step. */
export function gate(x: Tensor, logits: Tensor): Tensor {
  expectAxes("gate", "its input", x, ["images", "height", "width", "channels"]);
  expectShape("gate", "the logits", logits, [x.shape[0], 1, 1, x.columns]);

  return differentiate(gated(x, logits), [x, logits], (dy, gradients) => {
    if (gradients.wants(logits)) gradients.add(logits, logitsGradient(x, logits, dy));
    if (gradients.wants(x)) gradients.add(x, gated(dy, logits));
  });
}

function gated(x: Tensor, logits: Tensor): Tensor {
  const y = x.like();
  const { quads } = x;
  const imageQuads = (x.rows / x.shape[0]) * quads;
  inParts({ x, logits, y }, (bind) => {
    const count = bind.y.rows * quads;
    x.device.launch(gateKernel, { bind, params: { count, quads, image_quads: imageQuads }, threads: count });
  });
  return y;
}

function logitsGradient(x: Tensor, logits: Tensor, dy: Tensor): Tensor {
  const [, height, width, channels] = x.shape;
  const { quads } = x;
  const result = logits.like();
  inParts({ x, dy, logits, result }, ({ result, ...inputs }) => {
    const [images] = result.shape;
    const { parts, ...grid } = splitSums(x.device, images * quads, height * width);
    const partials = x.like({ shape: [images, parts, channels], dtype: "f32" });
    x.device.launch(backwardKernel, {
      ...grid,
      bind: { ...inputs, partials },
      params: { count: partials.rows * quads, quads, image_quads: height * width * quads, parts },
    });
    sumInto(result, partials, { outer: images });
  });
  return result;
}
