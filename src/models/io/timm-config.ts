// config.json in timm's Hub layout, which is also the layout of the models that lumengrad saves.
import { z } from "zod";
import { layerListSchema } from "../custom/layer-schema.js";
import { migrateModelConfig } from "../../records/migrations/model.js";
import { BACKBONES } from "../cnn/backbones.js";
import { CUSTOM } from "../custom/custom.js";
import { ARCHITECTURE_NAMES as NAMES, definitionOf } from "../families.js";
import { FEATURES } from "../given-features.js";
import {
  isEnsemble,
  type Architecture,
  type Decision,
  type ModelReading,
  type OutOfDistribution,
  type Preprocessing,
  type Provenance,
  type StoredModel,
} from "../stored.js";
import { architectureNames, nearestName, TIMM_NORM_EPSILON } from "../vit/architectures.js";
import { covariatesSchema, poolingSchema } from "./case-schemas.js";
import { foldingOf, type Folding } from "./folded-head.js";
import { dimension, formatUpTo, labelList, NOT_SQUARE, oneOf, perChannel, validated } from "./json.js";
import { timmInterpolation, withoutInstructions } from "./outside-steps.js";
import { outOfDistributionSchema, provenanceSchema } from "./provenance.js";
import { parseViT, vitArguments } from "./timm-vit.js";

const FORMAT = 3;

/** The defaults are timm's. */
const pretrainedConfig = z.object({
  input_size: z
    .tuple([oneOf(3), dimension, dimension])
    .refine(([, height, width]) => height === width, NOT_SQUARE)
    .optional(),
  interpolation: z.preprocess(withoutInstructions, oneOf("bilinear", "bicubic")).default("bicubic"),
  crop_pct: z.number().positive().max(1).default(0.875),
  crop_mode: oneOf("center", "squash").default("center"),
  mean: perChannel(z.number()).default([0.485, 0.456, 0.406]),
  std: perChannel(z.number().positive()).default([0.229, 0.224, 0.225]),
  label_names: labelList.nullish(),
  label_offset: oneOf(0, null).optional(),
});

const share = z.number().min(0).max(1);
export const storedDecisionSchema = z.object({
  temperature: z.number().positive(),
  classWeights: z.record(z.string(), z.number().positive()).optional(),
  positive: z.string().optional(),
  threshold: share.optional(),
  abstainBelow: share.optional(),
  byGroup: z.object({ threshold: share.optional(), abstainBelow: share.optional() }).optional(),
  rule: z.string().optional(),
  confidence: share.optional(),
  outOfFold: z.boolean().optional(),
  validation: z
    .object({
      samples: z.int(),
      groups: z.int(),
      sensitivity: share.nullable(),
      specificity: share.nullable(),
    })
    .optional(),
});

const namesToText = z.record(z.string(), z.string());

const readingSchema = z.object({
  modality: z.enum(["image", "paired"]),
  boxes: z.enum(["all", "some"]).optional(),
  bitDepth: z.union([z.int().min(8).max(16), z.literal("auto")]).optional(),
  fillsDepth: z.boolean().optional(),
  frameRate: z.number().positive().optional(),
  microns: z.number().positive().optional(),
  tileSize: z.int().positive().optional(),
  mapLabel: namesToText.optional(),
  described: z
    .object({
      columns: namesToText,
      oneHot: z.array(z.string()),
      pairedWhen: namesToText,
      groupFrom: z.string(),
    })
    .partial()
    .optional(),
});

const configSchema = z.object({
  // First, because nothing else can be trusted to mean the same in a newer format.
  lumengrad: z
    .object({
      format: formatUpTo(FORMAT),
      norm_epsilon: z.number().positive().optional(),
      clahe: z.number().positive().optional(),
      standardise: z.object({ mean: share, std: z.number().positive() }).optional(),
      reading: readingSchema.optional(),
      pooling: poolingSchema.optional(),
      covariates: covariatesSchema
        .extend({ alone: z.object({ images: storedDecisionSchema, values: storedDecisionSchema }).partial() })
        .optional(),
      decision: storedDecisionSchema.optional(),
      folded: z.object({ temperature: z.number().positive(), offsets: z.array(z.number()) }).optional(),
      provenance: provenanceSchema.optional(),
      likeness: outOfDistributionSchema.optional(),
    })
    .optional(),
  architecture: z.string().refine((name) => [CUSTOM, FEATURES, ...NAMES].includes(name), {
    error: ({ input }) => `"${String(input)}" is not supported. Use one of ${NAMES.join(", ")}.`,
  }),
  num_classes: z.int().nonnegative().optional(),
  label_names: labelList.nullish(),
  model_args: z.object({ num_classes: z.int().nonnegative().optional() }).nullish(),
  pretrained_cfg: pretrainedConfig,
});

const cnnSchema = z.object({
  global_pool: oneOf("avg").optional(),
  model_args: z
    .strictObject(
      {
        in_chans: oneOf(3),
        global_pool: oneOf("avg"),
        num_classes: z.unknown(),
        drop_rate: z.unknown(),
        drop_path_rate: z.unknown(),
      },
      {
        error: (issue) =>
          issue.code === "unrecognized_keys"
            ? `${issue.keys.join(", ")} is not supported. Use a CNN with timm's default architecture.`
            : undefined,
      },
    )
    .partial()
    .nullish(),
  pretrained_cfg: pretrainedConfig.required({ input_size: true }),
});

const memberSchema = z.object({
  name: oneOf(...BACKBONES.keys()),
  mean: perChannel(z.number()),
  std: perChannel(z.number().positive()),
});
const ensembleSchema = z.object({
  lumengrad: z.object({ backbones: z.array(memberSchema).min(1).max(BACKBONES.size) }),
});

const customSchema = z.object({ lumengrad: z.object({ layers: layerListSchema }) });
const featuresSchema = z.object({
  lumengrad: z.object({
    features: z.object({
      width: z
        .int()
        .min(1)
        .max(2 ** 20),
      encoder: z.string().optional(),
    }),
  }),
});

export interface TimmConfig extends Pick<StoredModel, "pooling" | "covariates"> {
  architecture: Architecture;
  preprocessing: Preprocessing;
  classCount?: number;
  labels?: string[];
  reading?: ModelReading;
  decision?: Decision;
  /** What has been folded into the saved head. */
  folding?: Folding;
  provenance?: Provenance;
  likeness?: OutOfDistribution;
}

export function parseTimmConfig(stored: unknown, source: string): TimmConfig {
  const json = migrateModelConfig(stored);
  const config = validated(configSchema, json, source);
  const { pretrained_cfg: pretrained, lumengrad: own } = config;
  return {
    architecture: parseArchitecture(json, config, source),
    preprocessing: {
      interpolation: pretrained.interpolation,
      cropFraction: pretrained.crop_pct,
      cropMode: pretrained.crop_mode,
      mean: pretrained.mean,
      std: pretrained.std,
      ...(own?.clahe && { clahe: own.clahe }),
      ...(own?.standardise && { standardise: own.standardise }),
    },
    classCount: config.model_args?.num_classes ?? config.num_classes,
    labels: config.label_names ?? pretrained.label_names ?? undefined,
    reading: own?.reading,
    pooling: own?.pooling,
    covariates: own?.covariates,
    decision: own?.decision,
    folding: own?.folded,
    provenance: own?.provenance,
    likeness: own?.likeness,
  };
}

function parseArchitecture(
  json: unknown,
  config: z.infer<typeof configSchema>,
  source: string,
): Architecture {
  const { architecture: name, pretrained_cfg: pretrained, lumengrad: own } = config;
  if (architectureNames.includes(name)) {
    return parseViT(
      json,
      { name, fedSize: pretrained.input_size?.[1], normEpsilon: own?.norm_epsilon },
      source,
    );
  }
  const [, imageSize] = validated(cnnSchema, json, source).pretrained_cfg.input_size;
  if (name === CUSTOM)
    return { family: CUSTOM, name, imageSize, ...validated(customSchema, json, source).lumengrad };
  if (name === FEATURES)
    return {
      family: FEATURES,
      name,
      imageSize,
      ...validated(featuresSchema, json, source).lumengrad.features,
    };
  if (!isEnsemble(name)) return { family: "cnn", name, imageSize };
  return { family: "ensemble", name, imageSize, ...validated(ensembleSchema, json, source).lumengrad };
}

export function timmConfigOf(model: StoredModel): object {
  const { architecture, preprocessing, classes, reading, decision, provenance, likeness } = model;
  const { name, imageSize } = architecture;
  const vit = architecture.family === "vit" ? architecture : undefined;
  return {
    architecture: vit && !architectureNames.includes(name) ? nearestName(vit) : name,
    num_classes: model.pooling ? 0 : classes.length,
    ...(classes.length > 0 && { label_names: classes }),
    ...(vit && { model_args: vitArguments(vit) }),
    pretrained_cfg: {
      input_size: [3, imageSize, imageSize],
      fixed_input_size: !!vit,
      interpolation: timmInterpolation(model),
      crop_pct: preprocessing.cropFraction,
      crop_mode: preprocessing.cropMode,
      mean: preprocessing.mean,
      std: preprocessing.std,
      num_classes: classes.length,
      ...(vit && { first_conv: "patch_embed.proj" }),
      classifier: definitionOf(architecture).head,
    },
    lumengrad: {
      format: FORMAT,
      ...(vit && vit.normEpsilon !== TIMM_NORM_EPSILON && { norm_epsilon: vit.normEpsilon }),
      ...(preprocessing.clahe && { clahe: preprocessing.clahe }),
      ...(preprocessing.standardise && { standardise: preprocessing.standardise }),
      ...(architecture.family === "ensemble" && { backbones: architecture.backbones }),
      ...(architecture.family === CUSTOM && { layers: architecture.layers }),
      features: definitionOf(architecture).given,
      reading,
      pooling: model.pooling,
      covariates: model.covariates,
      decision,
      folded: foldingOf(model),
      provenance,
      likeness: likeness && outOfDistributionSchema.encode(likeness),
    },
  };
}
