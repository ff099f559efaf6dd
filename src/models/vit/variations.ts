// The ways in which a ViT may differ from the plain one: in the tokens before its patches, its positions, its MLP and its pooling.
import type { ViTArchitecture } from "../stored.js";

export type Variations = Pick<
  ViTArchitecture,
  | "registers"
  | "noClassToken"
  | "patchPositionsOnly"
  | "averagePooling"
  | "normAfterPooling"
  | "swiglu"
  | "ropeBase"
>;

/** Leaves out those that do not apply, so that a plain ViT is written in one way. */
export function applying(variations: Variations): Variations {
  return Object.fromEntries(Object.entries(variations).filter(([, value]) => value));
}

/** How many tokens come before the patches. */
export function prefixLength({ noClassToken, registers = 0 }: Variations): number {
  return Number(!noClassToken) + registers;
}

/** How many rows of `pos_embed` come before its grid. */
export function prefixPositions(variations: Variations): number {
  return variations.patchPositionsOnly ? 0 : prefixLength(variations);
}
