// From the tensor names that Transformers saves for ViT, DINOv2 and DINOv3 to timm's.
import { joinValues } from "../../nn/weights.js";
import type { ViTArchitecture, Weights } from "../stored.js";
import { checkTensors, storedShapes } from "./checks.js";
import type { TransformersConfig } from "./transformers-config.js";

type Renames = Record<string, string>;

const sharedRenames: Renames = {
  cls_token: "embeddings.cls_token",
  pos_embed: "embeddings.position_embeddings",
  "patch_embed.proj.": "embeddings.patch_embeddings.projection.",
  "norm.": "layernorm.",
  "blocks.": "encoder.layer.",
  "attn.proj.": "attention.output.dense.",
};

const dinov2Renames: Renames = {
  ...sharedRenames,
  "ls1.gamma": "layer_scale1.lambda1",
  "ls2.gamma": "layer_scale2.lambda1",
  reg_token: "embeddings.register_tokens",
};

const renamesOf: Record<TransformersConfig["model_type"], Renames> = {
  vit: {
    ...sharedRenames,
    "norm1.": "layernorm_before.",
    "norm2.": "layernorm_after.",
    "mlp.fc1.": "intermediate.dense.",
    "mlp.fc2.": "output.dense.",
  },
  dinov2: dinov2Renames,
  dinov2_with_registers: dinov2Renames,
  dinov3_vit: {
    cls_token: "embeddings.cls_token",
    reg_token: "embeddings.register_tokens",
    "patch_embed.proj.": "embeddings.patch_embeddings.",
    "blocks.": "layer.",
    "attn.proj.": "attention.o_proj.",
    "attn.q_bias": "attention.q_proj.bias",
    "attn.v_bias": "attention.v_proj.bias",
    gamma_1: "layer_scale1.lambda1",
    gamma_2: "layer_scale2.lambda1",
  },
};

const SOFTMAX_PROBLEM = "single_label_classification";

/** Neither is on the path from an image to the class token or the classifier. */
const unused = /(^|\.)(embeddings\.mask_token|pooler\.dense\.(weight|bias))$/;

export function convertTransformersWeights(
  stored: Weights,
  config: TransformersConfig,
  architecture: ViTArchitecture,
  source: string,
): Weights {
  const type = config.model_type;
  const prefix = [...stored.keys()].some((name) => name.startsWith(`${type}.`)) ? `${type}.` : "";
  const has = (part: string): boolean => [...stored.keys()].some((name) => name.includes(part));
  // The layers that Transformers has apart and timm as one, and those whose names depend on the kind of MLP.
  const isPacked = has(".mlp.weights_in.");
  const parts: Record<string, string[]> = {
    "attn.qkv": architecture.ropeBase
      ? ["q", "k", "v"].map((part) => `attention.${part}_proj`)
      : ["query", "key", "value"].map((part) => `attention.attention.${part}`),
    ...((architecture.swiglu || architecture.ropeBase) && {
      "mlp.fc1": isPacked
        ? ["mlp.weights_in"]
        : [...(architecture.swiglu ? ["mlp.gate_proj"] : []), "mlp.up_proj"],
      "mlp.fc2": [isPacked ? "mlp.weights_out" : "mlp.down_proj"],
    }),
  };
  const renames = { ...renamesOf[type], ...(has("model.layer.") && { "blocks.": "model.layer." }) };
  const storedNames = (name: string): string[] => {
    if (name.startsWith("head.")) return [name.replace("head", "classifier")];
    const renamed = prefix + Object.entries(renames).reduce((text, [a, b]) => text.replace(a, b), name);
    const layer = Object.keys(parts).find((each) => name.includes(each));
    return layer ? parts[layer].map((part) => renamed.replace(layer, part)) : [renamed];
  };

  // DINOv2's classifier also reads the mean patch token, and other problem types have no softmax.
  const usableHead = type === "vit" && (config.problem_type ?? SOFTMAX_PROBLEM) === SOFTMAX_PROBLEM;
  const kept = new Map(
    [...stored].filter(([name]) => !unused.test(name) && (usableHead || !name.startsWith("classifier."))),
  );
  const [positions] = storedNames("pos_embed");
  if (architecture.patchPositionsOnly) moveClassPosition(kept, positions, storedNames("cls_token")[0]);
  const shapes = storedShapes(
    architecture,
    kept.get("classifier.weight")?.shape[0] ?? 0,
    kept.get(positions),
  );

  // Checked before they are renamed, so that an error names a tensor as the file does.
  const partShapes = [...shapes].flatMap(([name, [rows, ...rest]]) =>
    storedNames(name).map((part, _, parts): [string, number[]] => [part, [rows / parts.length, ...rest]]),
  );
  checkTensors(kept, new Map(partShapes), source);

  const converted: Weights = new Map();
  for (const [name, shape] of shapes) {
    converted.set(name, {
      shape,
      values: joinValues(storedNames(name).map((part) => kept.get(part)!.values)),
    });
  }
  return converted;
}

/**
 * Transformers gives the class token a position, and the registers none. timm gives both one or neither, so the
 * position is added into the class token. Tensors that do not fit are left for the check to name.
 */
export function moveClassPosition(weights: Weights, positionsName: string, tokenName: string): void {
  const [positions, token] = [weights.get(positionsName), weights.get(tokenName)];
  const width = token?.values.length;
  if (!token || !positions || positions.shape[2] !== width) return;
  weights.set(tokenName, { ...token, values: token.values.map((value, at) => value + positions.values[at]) });
  weights.set(positionsName, {
    shape: positions.shape.with(1, positions.shape[1] - 1),
    values: positions.values.subarray(width),
  });
}
