// config.json and preprocessor_config.json as Transformers saves them. The defaults here are its own.
import { z } from "zod";
import { InputError } from "../../errors.js";
import { IMAGENET, type Preprocessing, type ViTArchitecture } from "../stored.js";
import { DINOV3, nearestName } from "../vit/architectures.js";
import { applying } from "../vit/variations.js";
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

const configSchema = z.object({
  model_type: oneOf("vit", "dinov2", "dinov2_with_registers", "dinov3_vit"),
  hidden_size: dimension,
  num_hidden_layers: blockCount.default(12),
  num_attention_heads: dimension,
  intermediate_size: dimension,
  mlp_ratio: z.number().positive().default(4),
  num_register_tokens: z.int().nonnegative(),
  patch_size: squareSide,
  layer_norm_eps: z.number().positive(),
  id2label: labelList.nullish(),
  num_channels: oneOf(3).optional(),
  hidden_act: oneOf("gelu", "gelu_python", "silu").default("gelu"),
  qkv_bias: oneOf(true).optional(),
  key_bias: oneOf(false).optional(),
  use_swiglu_ffn: z.boolean().optional(),
  use_gated_mlp: z.boolean().optional(),
  rope_theta: z.number().positive().default(DINOV3.ropeBase),
  problem_type: z.string().nullish(),
});
export type TransformersConfig = z.infer<typeof configSchema>;

const BASE = {
  hidden_size: 768,
  num_attention_heads: 12,
  intermediate_size: 3072,
  patch_size: 16,
  num_register_tokens: 0,
  layer_norm_eps: 1e-6,
};
const DEFAULTS: Record<TransformersConfig["model_type"], typeof BASE> = {
  vit: { ...BASE, layer_norm_eps: 1e-12 },
  dinov2: { ...BASE, patch_size: 14 },
  dinov2_with_registers: { ...BASE, num_register_tokens: 4 },
  dinov3_vit: {
    ...BASE,
    hidden_size: 384,
    num_attention_heads: 6,
    intermediate_size: 1536,
    layer_norm_eps: DINOV3.normEpsilon,
  },
};

export function parseTransformersConfig(json: object, source: string): TransformersConfig {
  const { model_type: type } = validated(configSchema.pick({ model_type: true }), json, source);
  const config = validated(configSchema, { ...DEFAULTS[type], ...json }, source);
  // DINOv2's gate is always a SiLU, and DINOv3's is whatever this names.
  if (config.use_swiglu_ffn || (config.hidden_act === "silu") === !!config.use_gated_mlp) return config;
  throw new InputError(
    `${source}: hidden_act: "${config.hidden_act}" is not supported. Use a model that has "silu" in a gated MLP, or "gelu" in a plain one.`,
  );
}

export function transformersArchitecture(config: TransformersConfig, imageSize: number): ViTArchitecture {
  const { model_type: type, num_register_tokens: registers } = config;
  const isDinov2 = type.startsWith("dinov2");
  const plainWidth = isDinov2 ? Math.floor(config.hidden_size * config.mlp_ratio) : config.intermediate_size;
  const architecture = {
    family: "vit" as const,
    imageSize,
    patchSize: config.patch_size,
    width: config.hidden_size,
    depth: config.num_hidden_layers,
    heads: config.num_attention_heads,
    // DINOv2 narrows a gated MLP to about as many weights as a plain one has.
    mlpWidth: config.use_swiglu_ffn ? 8 * Math.ceil(Math.floor((2 * plainWidth) / 3) / 8) : plainWidth,
    normEpsilon: config.layer_norm_eps,
    layerScale: type !== "vit",
    ...applying({
      // Hibou has registers under the plain DINOv2's name.
      registers,
      patchPositionsOnly: type === "dinov2_with_registers" || (isDinov2 && registers > 0),
      swiglu: config.use_swiglu_ffn || config.use_gated_mlp,
      ropeBase: type === "dinov3_vit" ? config.rope_theta : undefined,
    }),
  };
  return { name: nearestName(architecture), ...architecture };
}

const PILLOW_BILINEAR = 2;
const PILLOW_BICUBIC = 3;

const square = z
  .strictObject({ height: dimension, width: dimension })
  .refine(({ height, width }) => height === width, NOT_SQUARE);
const processorType = z
  .string()
  .regex(/^(ViT|Bit|DINOv3ViT)(ImageProcessor|FeatureExtractor)/, {
    error: ({ input }) =>
      `${String(input)} is not supported. Use the image processor of ViT, Bit or DINOv3ViT.`,
  })
  .nullish();

const processorSchema = z.object({
  image_processor_type: processorType,
  feature_extractor_type: processorType,
  do_resize: oneOf(true).optional(),
  size: z
    .union([dimension, square, z.strictObject({ shortest_edge: dimension })], {
      error: "expected a height and a width, or a shortest_edge alone",
    })
    .default(224),
  default_to_square: z.boolean().nullish(),
  resample: oneOf(PILLOW_BILINEAR, PILLOW_BICUBIC).optional(),
  do_center_crop: z.boolean().nullish(),
  crop_size: z.union([dimension, square.transform(({ height }) => height)]).nullish(),
  do_rescale: oneOf(true).optional(),
  rescale_factor: oneOf(1 / 255).optional(),
  do_normalize: z.boolean().default(true),
  image_mean: perChannel(z.number()).optional(),
  image_std: perChannel(z.number().positive()).optional(),
  do_pad: oneOf(false, null).optional(),
});

interface ProcessorDefaults extends Pick<Preprocessing, "mean" | "std"> {
  resample: number;
  squashes: boolean;
  crops: boolean;
}

const vitDefaults: ProcessorDefaults = {
  resample: PILLOW_BILINEAR,
  squashes: true,
  crops: false,
  mean: [0.5, 0.5, 0.5],
  std: [0.5, 0.5, 0.5],
};
const bitDefaults: ProcessorDefaults = {
  resample: PILLOW_BICUBIC,
  squashes: false,
  crops: true,
  mean: [0.48145466, 0.4578275, 0.40821073],
  std: [0.26862954, 0.26130258, 0.27577711],
};

export function parseProcessorConfig(
  json: unknown,
  model: TransformersConfig,
  source: string,
): { imageSize: number; preprocessing: Preprocessing } {
  const config = validated(processorSchema, json, source);
  const type = config.image_processor_type ?? config.feature_extractor_type;
  const kind = type ?? model.model_type;
  const defaults = /^(Bit|dinov2)/.test(kind)
    ? bitDefaults
    : { ...vitDefaults, ...(/^dinov3/i.test(kind) && IMAGENET) };

  const { size } = config;
  const resized = typeof size === "number" ? size : "height" in size ? size.height : size.shortest_edge;
  const squashes =
    typeof size === "number" ? (config.default_to_square ?? defaults.squashes) : "height" in size;
  const crops = config.do_center_crop ?? defaults.crops;
  const imageSize = crops ? (config.crop_size ?? 224) : resized;
  if (!squashes && !crops) {
    throw new InputError(
      `${source}: without do_center_crop, images keep their aspect ratio. Set it to true.`,
    );
  }
  if (imageSize > resized) {
    throw new InputError(
      `${source}: crop_size ${imageSize} would pad images of size ${resized}. Make it smaller.`,
    );
  }

  // Evaluation resizes to floor(imageSize / fraction), which the rounded quotient can leave one short.
  const fraction = imageSize / resized;
  const preprocessing: Preprocessing = {
    interpolation: (config.resample ?? defaults.resample) === PILLOW_BICUBIC ? "bicubic" : "bilinear",
    cropFraction: imageSize / fraction < resized ? fraction * (1 - Number.EPSILON) : fraction,
    cropMode: squashes ? "squash" : "center",
    cropRounding: "down",
    mean: config.do_normalize ? (config.image_mean ?? [...defaults.mean]) : [0, 0, 0],
    std: config.do_normalize ? (config.image_std ?? [...defaults.std]) : [1, 1, 1],
  };
  return { imageSize, preprocessing };
}
