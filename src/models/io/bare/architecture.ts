// An architecture, as far as the names and shapes of its tensors tell it.
import { InputError } from "../../../errors.js";
import { BACKBONES } from "../../cnn/backbones.js";
import { modelShapes } from "../../layout.js";
import type { CnnArchitecture, ViTArchitecture } from "../../stored.js";
import { DINOV3 } from "../../vit/architectures.js";
import { applying, prefixLength } from "../../vit/variations.js";
import { hasPackedGate } from "../vit-layouts.js";
import { isDinov3 } from "./networks.js";

type Shapes = ReadonlyMap<string, { shape: number[] }>;

/** DINOv3 was trained on this many patches a side. */
const USUAL_GRID = 16;

/** All of a ViT that its shapes tell. */
export interface ViTShapes extends Omit<ViTArchitecture, "name" | "imageSize" | "heads" | "normEpsilon"> {
  /** The side of the grid that its positions were made for. Rotary ones suit any. */
  grid: number;
  /** DINOv2 with registers gives the class token a position, and the registers none. */
  classPositionApart: boolean;
}

export function vitShapesOf(tensors: Shapes, source: string): ViTShapes {
  const names = [...tensors.keys()];
  const refusal = (cause: string): InputError =>
    new InputError(`${source} is not a ViT that lumengrad has: ${cause}. Use a plain ViT, DINOv2 or DINOv3.`);
  const shapeOf = (name: string, axes: number): number[] => {
    const shape = tensors.get(name)?.shape;
    if (shape?.length === axes && !shape.includes(0)) return shape;
    throw refusal(shape ? `${name} has the shape [${shape.join(", ")}]` : `it has no ${name}`);
  };

  if (names.some((name) => /rel_pos|relative_position/.test(name)))
    throw refusal("it has relative positions, as BEiT and Swin do");
  const rope = isDinov3(tensors);
  // timm's Eva class builds every ViT of timm's that has rotary positions, which need leave no tensor.
  const hasEvaNames = names.some((name) => /^blocks\.0\.(gamma_1|attn\.q_bias)$/.test(name));
  if (!rope && (hasEvaNames || names.some((name) => /rope|rotary/.test(name))))
    throw refusal("it seems to have rotary positions of another kind than DINOv3's");

  const [width, channels, patchSize] = shapeOf("patch_embed.proj.weight", 4);
  if (channels !== 3) throw refusal(`it takes ${channels} channels, and not red, green and blue`);
  let depth = 0;
  while (tensors.has(`blocks.${depth}.norm1.weight`)) depth++;
  const tokens = {
    registers: tensors.has("reg_token") ? shapeOf("reg_token", 3)[1] : 0,
    noClassToken: !tensors.has("cls_token"),
  };
  const prefix = prefixLength(tokens);
  const positions = rope ? prefix + USUAL_GRID ** 2 : shapeOf("pos_embed", 3)[1];
  const before = [prefix, 0, Number(!tokens.noClassToken)].find(
    (rows) => positions > rows && Number.isInteger(Math.sqrt(positions - rows)),
  );
  if (before === undefined) throw refusal(`its ${positions} positions make no square grid`);
  const normAfterPooling = tensors.has("fc_norm.weight");
  return {
    family: "vit",
    patchSize,
    width,
    depth: Math.max(depth, 1),
    mlpWidth: shapeOf("blocks.0.mlp.fc2.weight", 2)[1],
    layerScale: rope || tensors.has("blocks.0.ls1.gamma"),
    ...applying({
      ...tokens,
      patchPositionsOnly: before < prefix,
      normAfterPooling,
      swiglu: hasPackedGate(tensors),
      ropeBase: rope ? DINOV3.ropeBase : undefined,
    }),
    grid: Math.sqrt(positions - before),
    classPositionApart: before === 1 && prefix > 1,
  };
}

/** The backbone that these tensors come closest to. Whether they fit it is for the caller to check. */
export function nearestCnn(tensors: Shapes): CnnArchitecture["name"] {
  const fits = [...BACKBONES.keys()].map((name) => {
    const shapes = [...modelShapes({ family: "cnn", name, imageSize: 224 }, 0)];
    const found = shapes.filter(([tensor, shape]) => isSameLayout(tensors.get(tensor)?.shape, shape)).length;
    const missing = shapes.filter(([tensor]) => !tensors.has(tensor)).length;
    return { name, fit: found - missing };
  });
  return fits.reduce((best, next) => (next.fit > best.fit ? next : best)).name;
}

/** Libraries differ in axes of 1, and one has a linear layer where another has a convolution over the whole map. */
export function isSameLayout(found: number[] | undefined, needed: number[]): boolean {
  const squeezed = (shape: number[]): string => shape.filter((size) => size !== 1).join();
  const flattened = needed.length === 4 ? [needed[0], needed[1] * needed[2] * needed[3]] : needed;
  return !!found && (squeezed(found) === squeezed(needed) || found.join() === flattened.join());
}
