import assembleKernel from "#kernels/tensor/assemble_tokens.wgsl";
import { sumIntoGradient } from "../launchers/reductions.js";
import { expectAxes, expectShape } from "../shapes.js";
import { differentiate } from "../tape.js";
import { copyInto, type Tensor } from "../tensor.js";

/** Puts the class token, if any, before each image's patches, and adds the positions. The result is f32. */
export function assembleTokens(patches: Tensor, classToken: Tensor | undefined, positions: Tensor): Tensor {
  expectAxes("assembleTokens", "the patches", patches, ["images", "patches", "width"]);
  const [images, patchCount, width] = patches.shape;
  const leading = classToken ? 1 : 0;
  expectShape("assembleTokens", "the class token", classToken, [1, 1, width]);
  expectShape("assembleTokens", "the positions", positions, [1, leading + patchCount, width]);

  const tokens = patches.like({ shape: [images, leading + patchCount, width], dtype: "f32" });
  const count = tokens.rows * tokens.quads;
  patches.device.launch(assembleKernel, {
    bind: { patches, class_token: classToken, positions, tokens },
    params: { count, tokens: leading + patchCount, quads: tokens.quads },
    constants: { CLASS_TOKEN: !!classToken },
    threads: count,
  });

  return differentiate(tokens, [patches, classToken, positions], (dy, gradients) => {
    const from = (start: number, into: Tensor): Tensor =>
      copyInto(into, dy, { along: { axis: 1, start, step: 1 } });
    if (gradients.wants(patches)) gradients.add(patches, from(leading, patches.like()));
    sumIntoGradient(gradients, positions, dy);
    if (gradients.wants(classToken)) {
      sumIntoGradient(gradients, classToken, from(0, dy.like({ shape: [images, 1, width] })));
    }
  });
}
