import { z } from "zod";
import { CORES, PRECISIONS, type Tuning } from "./tuning.js";

const size = z.int().positive().max(4096);
const pair = z.tuple([size, size]);

const tiles = z.object({
  portable: z.object({ threads: pair, blocks: pair, depth: size }),
  matrix: z.object({ subgroups: pair, fragments: pair, depth: size }),
  wide: z.object({ rows: size, quads: size, depth: size }),
});

/** A tuning as a run records it and as `tune` caches it. */
export const tuningSchema: z.ZodType<Tuning> = z.object({
  core: z.enum(CORES),
  precision: z.enum(PRECISIONS),
  tiles,
  busyGroups: size,
  convolutionTiles: tiles,
  attention: z.object({ own: size, other: size }),
  winograd: z.boolean(),
});
