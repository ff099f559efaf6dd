// A ViT's own part of timm's config.json.
import { z } from "zod";
import { InputError } from "../../errors.js";
import type { ViTArchitecture } from "../stored.js";
import { architectureNamed, nearestName } from "../vit/architectures.js";
import { applying, type Variations } from "../vit/variations.js";
import { blockCount, dimension, oneOf, squareSide, validated } from "./json.js";

/** Arguments of timm's VisionTransformer that matter only while it initialises or trains. */
const trainingArguments = {
  drop_rate: z.unknown(),
  pos_drop_rate: z.unknown(),
  patch_drop_rate: z.unknown(),
  proj_drop_rate: z.unknown(),
  attn_drop_rate: z.unknown(),
  drop_path_rate: z.unknown(),
  weight_init: z.unknown(),
  fix_init: z.unknown(),
};

/** Arguments that may be spelled out, as long as they describe the plain ViT. */
const fixedArguments = {
  in_chans: oneOf(3),
  pos_embed: oneOf("learn"),
  qkv_bias: oneOf(true),
  proj_bias: oneOf(true),
  qk_norm: oneOf(false),
  scale_attn_norm: oneOf(false),
  scale_mlp_norm: oneOf(false),
  pre_norm: oneOf(false),
  final_norm: oneOf(true),
  pool_include_prefix: oneOf(false),
  dynamic_img_pad: oneOf(false),
  embed_norm_layer: oneOf(null),
  norm_layer: oneOf("layernorm", null),
  act_layer: oneOf("gelu", null),
};

/** Those of timm's Eva class, which builds DINOv3. */
const rotaryArguments = {
  num_reg_tokens: z.int().nonnegative(),
  rope_temperature: z.number().positive(),
  swiglu_align_to: z.int().nonnegative(),
  use_fc_norm: z.boolean(),
};

/** With none, timm gives every token, and the model's users take the class token. */
const pooling = oneOf("token", "avg", "");

const modelArguments = z
  .strictObject(
    {
      img_size: squareSide,
      dynamic_img_size: z.boolean(),
      patch_size: squareSide,
      embed_dim: dimension,
      depth: blockCount,
      num_heads: dimension,
      mlp_ratio: z.number().positive(),
      init_values: z.number().nullable(),
      num_classes: z.int().nonnegative(),
      class_token: z.boolean(),
      reg_tokens: z.int().nonnegative(),
      no_embed_class: z.boolean(),
      global_pool: pooling,
      fc_norm: z.boolean().nullable(),
      ...rotaryArguments,
      ...fixedArguments,
      ...trainingArguments,
    },
    {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? `${issue.keys.join(", ")} is not supported. Use a plain ViT, DINOv2 or DINOv3.`
          : undefined,
    },
  )
  .partial();

const vitSchema = z.object({
  global_pool: pooling.optional(),
  // UNI's config.json has it here, where timm does not look. Its users give it to timm by hand.
  init_values: z.number().nullish(),
  model_args: modelArguments.nullish(),
});

/** `fedSize` is that of the images in `pretrained_cfg`. */
export function parseViT(
  json: unknown,
  { name, fedSize, normEpsilon }: { name: string; fedSize?: number; normEpsilon?: number },
  source: string,
): ViTArchitecture {
  const config = validated(vitSchema, json, source);
  const overrides = {
    global_pool: config.global_pool,
    init_values: config.init_values,
    ...config.model_args,
  };
  const named = architectureNamed(name);
  const width = overrides.embed_dim ?? named.width;
  const ratio = overrides.mlp_ratio ?? (named.mlpWidth * ratioFactor(named)) / named.width;
  const multiple = named.swiglu && named.ropeBase ? (overrides.swiglu_align_to ?? 8) || 1 : 1;
  const mlpWidth = multiple * Math.ceil(Math.floor((width * ratio) / ratioFactor(named)) / multiple);
  if (mlpWidth === 0)
    throw new InputError(`${source}: model_args.mlp_ratio leaves the MLP no units. Raise it.`);
  return {
    family: "vit",
    name,
    imageSize:
      (overrides.dynamic_img_size ? fedSize : undefined) ?? overrides.img_size ?? fedSize ?? named.imageSize,
    patchSize: overrides.patch_size ?? named.patchSize,
    width,
    depth: overrides.depth ?? named.depth,
    heads: overrides.num_heads ?? named.heads,
    mlpWidth,
    normEpsilon: normEpsilon ?? named.normEpsilon,
    layerScale: overrides.init_values === undefined ? named.layerScale : Boolean(overrides.init_values),
    ...variationsOf(named, overrides),
  };
}

/** The plain ViT's `mlp_ratio` counts a packed layer's gates too, and Eva's does not. */
function ratioFactor({ swiglu, ropeBase }: Variations): number {
  return swiglu && !ropeBase ? 2 : 1;
}

/** A config.json cannot name SwiGLU, so H0-mini and its like have users pass that to timm. Only the weights show it. */
export function withPackedGate(plain: ViTArchitecture): ViTArchitecture {
  if (plain.swiglu) return plain;
  const gated = { ...plain, swiglu: true, mlpWidth: Math.floor(plain.mlpWidth / 2) };
  return { ...gated, name: nearestName(gated) };
}

function variationsOf(named: Variations, overrides: z.infer<typeof modelArguments>): Variations {
  const averagePooling =
    overrides.global_pool !== undefined ? overrides.global_pool === "avg" : named.averagePooling;
  return applying({
    registers: overrides.reg_tokens ?? overrides.num_reg_tokens ?? named.registers,
    noClassToken: !(overrides.class_token ?? !named.noClassToken),
    patchPositionsOnly: overrides.no_embed_class ?? named.patchPositionsOnly,
    averagePooling,
    normAfterPooling: named.ropeBase ? overrides.use_fc_norm : (overrides.fc_norm ?? averagePooling),
    swiglu: named.swiglu,
    ropeBase: named.ropeBase && (overrides.rope_temperature ?? named.ropeBase),
  });
}

export function vitArguments(architecture: ViTArchitecture): object {
  const { width, ropeBase, registers = 0, normAfterPooling = false } = architecture;
  const mlpWidth = architecture.mlpWidth * ratioFactor(architecture);
  // timm truncates width × ratio, which the rounded quotient can leave just short.
  const ratio = mlpWidth / width;
  return {
    img_size: architecture.imageSize,
    patch_size: architecture.patchSize,
    embed_dim: width,
    depth: architecture.depth,
    num_heads: architecture.heads,
    mlp_ratio: width * ratio < mlpWidth ? ratio * (1 + Number.EPSILON) : ratio,
    init_values: architecture.layerScale ? 1 : null,
    class_token: !architecture.noClassToken,
    ...(!ropeBase && { reg_tokens: registers }),
    no_embed_class: !!architecture.patchPositionsOnly,
    global_pool: architecture.averagePooling ? "avg" : "token",
    ...(ropeBase
      ? {
          num_reg_tokens: registers,
          use_fc_norm: normAfterPooling,
          qkv_bias: true,
          rope_temperature: ropeBase,
          swiglu_align_to: 0,
        }
      : { fc_norm: normAfterPooling }),
  };
}
