// From the tensor names that Transformers saves for ViT and DINOv2 to timm's.
import type { HostTensor, ViTArchitecture, Weights } from "../stored.js";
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

const renamesOf: Record<TransformersConfig["model_type"], Renames> = {
  vit: {
    ...sharedRenames,
    "norm1.": "layernorm_before.",
    "norm2.": "layernorm_after.",
    "mlp.fc1.": "intermediate.dense.",
    "mlp.fc2.": "output.dense.",
  },
  dinov2: { ...sharedRenames, "ls1.gamma": "layer_scale1.lambda1", "ls2.gamma": "layer_scale2.lambda1" },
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
  const storedNames = (name: string): string[] => {
    if (name.startsWith("head.")) return [name.replace("head", "classifier")];
    const renamed =
      prefix + Object.entries(renamesOf[type]).reduce((text, [a, b]) => text.replace(a, b), name);
    if (!name.includes("attn.qkv")) return [renamed];
    return ["query", "key", "value"].map((part) =>
      renamed.replace("attn.qkv", `attention.attention.${part}`),
    );
  };

  // DINOv2's classifier also reads the mean patch token, and other problem types have no softmax.
  const usableHead = type === "vit" && (config.problem_type ?? SOFTMAX_PROBLEM) === SOFTMAX_PROBLEM;
  const kept = new Map(
    [...stored].filter(([name]) => !unused.test(name) && (usableHead || !name.startsWith("classifier."))),
  );
  const shapes = storedShapes(
    architecture,
    kept.get("classifier.weight")?.shape[0] ?? 0,
    kept.get(storedNames("pos_embed")[0]),
  );

  // Checked before they are renamed, so that an error names a tensor as the file does.
  const partShapes = [...shapes].flatMap(([name, [rows, ...rest]]) =>
    storedNames(name).map((part, _, parts): [string, number[]] => [part, [rows / parts.length, ...rest]]),
  );
  checkTensors(kept, new Map(partShapes), source);

  const converted: Weights = new Map();
  for (const [name, shape] of shapes) {
    converted.set(name, { shape, values: joined(storedNames(name).map((part) => kept.get(part)!)) });
  }
  return converted;
}

function joined(parts: HostTensor[]): Float32Array {
  if (parts.length === 1) return parts[0].values;
  const { length } = parts[0].values;
  const values = new Float32Array(parts.length * length);
  parts.forEach((part, index) => values.set(part.values, index * length));
  return values;
}
