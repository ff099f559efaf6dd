// How config.json holds a model's pooling and its covariates. ../pooling.ts and ../covariates.ts explain the fields.
import { z } from "zod";
import type { Covariates } from "../covariates.js";
import { POOLINGS, type Pooling } from "../pooling.js";

export const poolingSchema: z.ZodType<Pooling> = z.object({
  kind: z.enum(POOLINGS),
  penalty: z.number().optional(),
  folderDepth: z.int().min(1).max(64).optional(),
});

const numberColumn = z.object({
  name: z.string(),
  kind: z.literal("number"),
  logScale: z.number().positive().optional(),
  mean: z.number(),
  deviation: z.number().positive(),
  flagsMissing: z.boolean(),
});

const categoryColumn = z.object({
  name: z.string(),
  kind: z.literal("category"),
  levels: z.array(z.string()),
  shares: z.array(z.number()),
});

export const covariatesSchema = z.object({
  columns: z.array(z.discriminatedUnion("kind", [numberColumn, categoryColumn])).min(1),
  regression: z.array(z.array(z.number())),
  join: z.object({ images: z.number(), values: z.number(), biases: z.array(z.number()) }),
}) satisfies z.ZodType<Covariates>;
