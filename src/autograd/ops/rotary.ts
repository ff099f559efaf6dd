// Rotary positions (RoPE) over a square grid of patches, as DINOv3 has them.
import kernel from "#kernels/attention/rotary.wgsl";
import { InputError } from "../../errors.js";
import { inParts } from "../parts.js";
import { expectAxes } from "../shapes.js";
import { differentiate } from "../tape.js";
import { formatShape, Tensor } from "../tensor.js";

export interface Rotation {
  heads: number;
  /** How many tokens come before the patches. They are not turned. */
  prefix: number;
  /** The periods of the angles rise from 1 towards this, in units of half the image. */
  base: number;
}

/** Turns the queries and keys of a packed projection, [images, tokens, 3 × width], by their patches' places. */
export function rotary(qkv: Tensor, rotation: Rotation): Tensor {
  expectAxes("rotary", "qkv", qkv, ["images", "tokens", "3 × width"]);
  const [{ device, shape }, { heads, prefix }] = [qkv, rotation];
  const [tokens, headSize] = [shape[1], shape[2] / 3 / heads];
  if (headSize % 4 !== 0 || !Number.isInteger(Math.sqrt(tokens - prefix))) {
    throw new InputError(
      `rotary: ${formatShape(shape)} is not ${prefix} tokens and a square of patches, in 3 × ${heads} heads whose size is a multiple of 4.`,
    );
  }
  const [cosines, sines] = rotationTables(tokens, headSize, rotation).map((values) =>
    Tensor.from(device, [tokens, headSize], values),
  );
  const turn = (x: Tensor, direction: number): Tensor => {
    const y = x.like();
    inParts({ x, y }, (bind) => {
      const count = bind.y.rows * y.quads;
      device.launch(kernel, {
        bind: { ...bind, cosines, sines },
        params: { count, tokens, heads, head_quads: headSize / 4, direction },
        constants: { ALIGNED: headSize % 8 === 0 },
        threads: count,
      });
    });
    return y;
  };
  return differentiate(turn(qkv, 1), [qkv], (dy, gradients) => gradients.add(qkv, turn(dy, -1)));
}

/**
 * The cosines, and the sines with the first half of each head negated, as [tokens, head size]. In each half, the first
 * columns follow the patch's row and the others its column. They are made here because a GPU's sine is too coarse.
 */
export function rotationTables(
  tokens: number,
  headSize: number,
  { prefix, base }: Rotation,
): [number[], number[]] {
  const [side, periods] = [Math.sqrt(tokens - prefix), headSize / 4];
  const angles = Array.from({ length: tokens * headSize }, (_, at) => {
    const [patch, column] = [Math.floor(at / headSize) - prefix, at % headSize];
    if (patch < 0) return 0;
    const cell = column % (2 * periods) < periods ? Math.floor(patch / side) : patch % side;
    const angle = (2 * Math.PI * ((2 * cell + 1) / side - 1)) / base ** ((column % periods) / periods);
    return column < headSize / 2 ? -angle : angle;
  });
  return [angles.map(Math.cos), angles.map(Math.sin)];
}
