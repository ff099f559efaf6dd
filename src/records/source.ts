// Where data is and how it is read, as runs and studies record it.
import { z } from "zod";
import { readingSchema, type Reading } from "../data/reading.js";

export const sourceSchema = z.object({
  paths: z.array(z.string()),
  ...readingSchema.shape,
  verbatim: z.enum(["all", "stills"]).optional(),
  damagedSlides: z.array(z.string()).optional(),
});

export type DataSource = z.infer<typeof sourceSchema> & Pick<Reading, "learnt">;

/** Both are absolute. */
export const whereabouts = {
  /** Where the data was last read from. */
  source: sourceSchema,
  /** The folder that then held the record's, in case the two move together. */
  home: z.string(),
};

export function mapPaths(source: DataSource, change: (path: string) => string): DataSource {
  const { join, root, masks } = source;
  return {
    ...source,
    paths: source.paths.map(change),
    join: join?.map(change),
    root: root && change(root),
    masks: masks && change(masks),
  };
}
