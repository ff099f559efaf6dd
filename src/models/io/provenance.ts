// What config.json holds under `lumengrad.provenance` and `lumengrad.likeness`. No answer depends on either.
import { z } from "zod";

/** As one line of text, or indented JSON would give each number a line of its own. */
const vector = z.codec(z.string(), z.array(z.number()), {
  decode: (text) => text.split(" ").filter(Boolean).map(Number),
  encode: (values) => values.join(" "),
});

const positive = z.number().positive();

const spread = z
  .object({
    scales: vector.optional(),
    mean: vector,
    axes: z.array(vector),
    variances: vector,
    otherVariance: positive,
    radius: positive,
  })
  .refine(
    ({ mean, axes, variances, scales }) =>
      (!scales || (scales.length === mean.length && scales.every((scale) => scale > 0))) &&
      axes.length === variances.length &&
      axes.every((axis) => axis.length === mean.length) &&
      variances.every((variance) => variance > 0),
    "it is damaged. Put back the file that the run wrote.",
  );

export const provenanceSchema = z.object({
  images: z.array(z.int().nonnegative()),
  groups: z.int().positive(),
  grouping: z.enum(["named", "inferred", "unknown"]).optional(),
  start: z.array(z.string().nullable()),
});

export const outOfDistributionSchema = z.object({
  spreads: z.record(z.string(), spread).refine((spreads) => Object.keys(spreads).length > 0, "it is empty."),
  cutOff: positive,
  falseAlarms: positive,
  usual: z.object({ scores: vector, groups: z.int().positive() }).optional(),
  membershipAuc: z.number().nullable(),
});
