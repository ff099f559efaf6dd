// The part of a test's results that a model card shows. Whatever else they hold, such as subgroups, is dropped here.
import { z } from "zod";
import { storedDecisionSchema } from "../models/io/timm-config.js";

const score = z.number().nullable();
const interval = z.tuple([z.number(), z.number()]).nullable();

function metrics<Value extends z.ZodType>(
  value: Value,
): z.ZodObject<
  Record<"accuracy" | "balancedAccuracy" | "auc", Value> & {
    perClass: z.ZodArray<z.ZodObject<Record<"sensitivity" | "specificity" | "auc", Value>>>;
  }
> {
  const perClass = z.array(z.object({ sensitivity: value, specificity: value, auc: value }));
  return z.object({ accuracy: value, balancedAccuracy: value, auc: value, perClass });
}

export const testScoresSchema = metrics(score)
  .extend({
    samples: z.int().positive(),
    classes: z.array(z.string()),
    confusion: z.array(z.array(z.number())),
    abstention: z.object({ coverage: z.number(), accuracy: score }).optional(),
    grouping: z.string().optional(),
    groups: z.int().positive(),
    intervals: metrics(interval),
    warnings: z.array(z.string()),
    /** Only `evaluate` gives it. */
    scored: z
      .object({
        weights: z.array(z.string()),
        decision: storedDecisionSchema.optional(),
        modality: z.string(),
        views: z.int(),
        merged: z.boolean().optional(),
      })
      .optional(),
  })
  .refine(
    ({ classes, confusion, perClass, intervals }) =>
      [confusion, perClass, intervals.perClass].every(({ length }) => length === classes.length),
    "it does not have scores for each of its classes. Score the model again.",
  );

export type TestScores = z.infer<typeof testScoresSchema>;
