import assembleKernel from "#kernels/tensor/assemble_tokens.wgsl";
import { sumIntoGradient } from "../launchers/reductions.js";
import { expectAxes, expectShape } from "../shapes.js";
import { differentiate } from "../tape.js";
import { copyInto, type Tensor } from "../tensor.js";

/**
 * Puts the `prefix` before each image's patches: up to two tensors of [1, tokens, width], such as a class
 * token and registers. Adds the positions, which are for all the tokens or for the patches alone. The result is f32.
 */
export function assembleTokens(patches: Tensor, prefix: Tensor[], positions: Tensor): Tensor {
  expectAxes("assembleTokens", "the patches", patches, ["images", "patches", "width"]);
  const [images, patchCount, width] = patches.shape;
  for (const each of prefix) expectShape("assembleTokens", "a prefix", each, [1, each.rows, width]);
  const [first, second] = [prefix.at(0), prefix.at(1)];
  const secondStart = first?.rows ?? 0;
  const patchStart = secondStart + (second?.rows ?? 0);
  const positionStart = positions.rows === patchCount ? patchStart : 0;
  const length = patchStart + patchCount;
  expectShape("assembleTokens", "the positions", positions, [1, length - positionStart, width]);

  const tokens = patches.like({ shape: [images, length, width], dtype: "f32" });
  const { quads } = tokens;
  const count = tokens.rows * quads;
  patches.device.launch(assembleKernel, {
    bind: { first, second, patches, positions, tokens },
    params: {
      count,
      image_quads: length * quads,
      second_start: secondStart * quads,
      patch_start: patchStart * quads,
      position_start: positionStart * quads,
    },
    constants: { PREFIXES: prefix.length },
    threads: count,
  });

  return differentiate(tokens, [patches, ...prefix, positions], (dy, gradients) => {
    const from = (start: number, into: Tensor): Tensor =>
      copyInto(into, dy, { along: { axis: 1, start, step: 1 } });
    if (gradients.wants(patches)) gradients.add(patches, from(patchStart, patches.like()));
    const shared = [
      [positions, positionStart],
      [first, 0],
      [second, secondStart],
    ] as const;
    for (const [tensor, start] of shared) {
      if (!gradients.wants(tensor)) continue;
      const own = tensor.rows === length ? dy : from(start, dy.like({ shape: tensor.shape.with(0, images) }));
      sumIntoGradient(gradients, tensor, own);
    }
  });
}
