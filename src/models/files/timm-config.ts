// config.json in timm's Hub layout, which is also the layout of the models that lumengrad saves.
import { z } from "zod";
import { InputError } from "../../errors.js";
import type { Preprocessing, StoredModel, ViTArchitecture } from "../stored.js";
import { architectureNamed, architectureNames, nearestName, TIMM_NORM_EPSILON } from "./architectures.js";
import {
  blockCount,
  dimension,
  labelList,
  NOT_SQUARE,
  oneOf,
  perChannel,
  squareSide,
  validated,
} from "./json.js";

const FORMAT = 1;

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
  global_pool: oneOf("token"),
  class_token: oneOf(true),
  no_embed_class: oneOf(false),
  reg_tokens: oneOf(0),
  pos_embed: oneOf("learn"),
  qkv_bias: oneOf(true),
  proj_bias: oneOf(true),
  qk_norm: oneOf(false),
  scale_attn_norm: oneOf(false),
  scale_mlp_norm: oneOf(false),
  pre_norm: oneOf(false),
  final_norm: oneOf(true),
  fc_norm: oneOf(false, null),
  pool_include_prefix: oneOf(false),
  dynamic_img_pad: oneOf(false),
  embed_norm_layer: oneOf(null),
  norm_layer: oneOf("layernorm", null),
  act_layer: oneOf("gelu", null),
};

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

/** The defaults are timm's. */
const pretrainedConfig = z.object({
  input_size: z
    .tuple([oneOf(3), dimension, dimension])
    .refine(([, height, width]) => height === width, NOT_SQUARE)
    .optional(),
  interpolation: oneOf("bilinear", "bicubic").default("bicubic"),
  crop_pct: z.number().positive().max(1).default(0.875),
  crop_mode: oneOf("center", "squash").default("center"),
  mean: perChannel(z.number()).default([0.485, 0.456, 0.406]),
  std: perChannel(z.number().positive()).default([0.229, 0.224, 0.225]),
  label_names: labelList.nullish(),
  label_offset: oneOf(0, null).optional(),
});

const configSchema = z.object({
  // First, because nothing else can be trusted to mean the same in a newer format.
  lumengrad: z
    .object({
      format: dimension.max(FORMAT, {
        error: ({ input }) =>
          `format ${String(input)} is newer than format ${FORMAT}. Update lumengrad to read it.`,
      }),
      norm_epsilon: z.number().positive().optional(),
    })
    .optional(),
  architecture: z.string().refine((name) => architectureNames.includes(name), {
    error: ({ input }) => `"${String(input)}" is not supported. Use one of ${architectureNames.join(", ")}.`,
  }),
  global_pool: oneOf("token").optional(),
  num_classes: z.int().nonnegative().optional(),
  label_names: labelList.nullish(),
  model_args: modelArguments.nullish(),
  pretrained_cfg: pretrainedConfig,
});

export interface TimmConfig {
  architecture: ViTArchitecture;
  preprocessing: Preprocessing;
  classCount?: number;
  labels?: string[];
}

export function parseTimmConfig(json: unknown, source: string): TimmConfig {
  const config = validated(configSchema, json, source);
  const { pretrained_cfg: pretrained } = config;
  const overrides = config.model_args ?? {};
  const named = architectureNamed(config.architecture);
  const width = overrides.embed_dim ?? named.width;
  const [builtSize, fedSize] = [overrides.img_size, pretrained.input_size?.[1]];
  const mlpWidth = Math.floor(width * (overrides.mlp_ratio ?? named.mlpWidth / named.width));
  if (mlpWidth === 0)
    throw new InputError(`${source}: model_args.mlp_ratio leaves the MLP no units. Raise it.`);
  return {
    architecture: {
      family: "vit",
      name: named.name,
      imageSize:
        (overrides.dynamic_img_size ? fedSize : undefined) ?? builtSize ?? fedSize ?? named.imageSize,
      patchSize: overrides.patch_size ?? named.patchSize,
      width,
      depth: overrides.depth ?? named.depth,
      heads: overrides.num_heads ?? named.heads,
      mlpWidth,
      normEpsilon: config.lumengrad?.norm_epsilon ?? TIMM_NORM_EPSILON,
      layerScale: overrides.init_values === undefined ? named.layerScale : Boolean(overrides.init_values),
    },
    preprocessing: {
      interpolation: pretrained.interpolation,
      cropFraction: pretrained.crop_pct,
      cropMode: pretrained.crop_mode,
      mean: pretrained.mean,
      std: pretrained.std,
    },
    classCount: overrides.num_classes ?? config.num_classes,
    labels: config.label_names ?? pretrained.label_names ?? undefined,
  };
}

export function timmConfigOf({ architecture, preprocessing, classes }: StoredModel): object {
  const { name, imageSize, width, mlpWidth, normEpsilon } = architecture;
  // timm truncates width × ratio, which the rounded quotient can leave just short.
  const ratio = mlpWidth / width;
  const mlpRatio = width * ratio < mlpWidth ? ratio * (1 + Number.EPSILON) : ratio;
  return {
    architecture: architectureNames.includes(name) ? name : nearestName(architecture),
    num_classes: classes.length,
    ...(classes.length > 0 && { label_names: classes }),
    model_args: {
      img_size: imageSize,
      patch_size: architecture.patchSize,
      embed_dim: width,
      depth: architecture.depth,
      num_heads: architecture.heads,
      mlp_ratio: mlpRatio,
      init_values: architecture.layerScale ? 1 : null,
    },
    pretrained_cfg: {
      input_size: [3, imageSize, imageSize],
      fixed_input_size: true,
      interpolation: preprocessing.interpolation,
      crop_pct: preprocessing.cropFraction,
      crop_mode: preprocessing.cropMode,
      mean: preprocessing.mean,
      std: preprocessing.std,
      num_classes: classes.length,
      first_conv: "patch_embed.proj",
      classifier: "head",
    },
    lumengrad: { format: FORMAT, ...(normEpsilon !== TIMM_NORM_EPSILON && { norm_epsilon: normEpsilon }) },
  };
}
