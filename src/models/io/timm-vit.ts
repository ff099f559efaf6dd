// A ViT's own part of timm's config.json.
import { z } from "zod";
import { InputError } from "../../errors.js";
import type { ViTArchitecture } from "../stored.js";
import { architectureNamed, TIMM_NORM_EPSILON } from "../vit/architectures.js";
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

const pooling = oneOf("token", "avg");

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
      ...fixedArguments,
      ...trainingArguments,
    },
    {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? `${issue.keys.join(", ")} is not supported. Use a plain ViT or DINOv2.`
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
  {
    name,
    fedSize,
    normEpsilon = TIMM_NORM_EPSILON,
  }: { name: string; fedSize?: number; normEpsilon?: number },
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
  const mlpWidth = Math.floor(width * (overrides.mlp_ratio ?? named.mlpWidth / named.width));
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
    normEpsilon,
    layerScale: overrides.init_values === undefined ? named.layerScale : Boolean(overrides.init_values),
    ...variationsOf(named, overrides),
  };
}

function variationsOf(named: Variations, overrides: z.infer<typeof modelArguments>): Variations {
  const averagePooling = overrides.global_pool ? overrides.global_pool === "avg" : named.averagePooling;
  return applying({
    registers: overrides.reg_tokens ?? named.registers,
    noClassToken: !(overrides.class_token ?? !named.noClassToken),
    patchPositionsOnly: overrides.no_embed_class ?? named.patchPositionsOnly,
    averagePooling,
    normAfterPooling: overrides.fc_norm ?? averagePooling,
  });
}

export function vitArguments(architecture: ViTArchitecture): object {
  const { width, mlpWidth } = architecture;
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
    reg_tokens: architecture.registers ?? 0,
    no_embed_class: !!architecture.patchPositionsOnly,
    global_pool: architecture.averagePooling ? "avg" : "token",
    fc_norm: !!architecture.normAfterPooling,
  };
}
