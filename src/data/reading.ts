// How DATA is read. A run or a study records this, so that it reads the same samples again.
import { z } from "zod";
import { COLUMNS, type ColumnNames } from "./tables/columns.js";

export interface Reading {
  /** A sheet's own headings for the columns that it names differently. */
  columns?: ColumnNames;
  /** A new name for each of these classes. Classes with one new name merge, and an empty one leaves a class out. */
  mapLabel?: Record<string, string>;
}

export const readingSchema = z.object({
  columns: z.partialRecord(z.enum(COLUMNS), z.string()).optional(),
  mapLabel: z.record(z.string(), z.string()).optional(),
}) satisfies z.ZodType<Reading>;
