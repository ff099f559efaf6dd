// config.json and preprocessor_config.json as Transformers saves them. The defaults here are its own.
import { z } from "zod";
import { InputError } from "../../errors.js";
import type { Preprocessing, ViTArchitecture } from "../stored.js";
import { nearestName } from "../vit/architectures.js";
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
  model_type: oneOf("vit", "dinov2", "dinov2_with_registers"),
  hidden_size: dimension.default(768),
  num_hidden_layers: blockCount.default(12),
  num_attention_heads: dimension.default(12),
  intermediate_size: dimension.default(3072),
  mlp_ratio: z.number().positive().default(4),
  num_register_tokens: z.int().nonnegative().default(4),
  patch_size: squareSide.optional(),
  layer_norm_eps: z.number().positive().optional(),
  id2label: labelList.nullish(),
  num_channels: oneOf(3).optional(),
  hidden_act: oneOf("gelu", "gelu_python").optional(),
  qkv_bias: oneOf(true).optional(),
  use_swiglu_ffn: oneOf(false).optional(),
  problem_type: z.string().nullish(),
});
export type TransformersConfig = z.infer<typeof configSchema>;

export function parseTransformersConfig(json: unknown, source: string): TransformersConfig {
  return validated(configSchema, json, source);
}

export function transformersArchitecture(config: TransformersConfig, imageSize: number): ViTArchitecture {
  const dinov2 = config.model_type !== "vit";
  const hasRegisters = config.model_type === "dinov2_with_registers";
  const architecture = {
    family: "vit" as const,
    imageSize,
    patchSize: config.patch_size ?? (config.model_type === "dinov2" ? 14 : 16),
    width: config.hidden_size,
    depth: config.num_hidden_layers,
    heads: config.num_attention_heads,
    mlpWidth: dinov2 ? Math.floor(config.hidden_size * config.mlp_ratio) : config.intermediate_size,
    normEpsilon: config.layer_norm_eps ?? (dinov2 ? 1e-6 : 1e-12),
    layerScale: dinov2,
    ...(hasRegisters && applying({ registers: config.num_register_tokens, patchPositionsOnly: true })),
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
  .regex(/^(ViT|Bit)(ImageProcessor|FeatureExtractor)/, {
    error: ({ input }) =>
      `${String(input)} is not supported. Use a ViTImageProcessor or a BitImageProcessor.`,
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
  const defaults = (type ? type.startsWith("Bit") : model.model_type !== "vit") ? bitDefaults : vitDefaults;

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
