import { z } from "zod";
import { CORES, DEFAULT_ATTENTION, DEFAULT_TILES, PRECISIONS, type Tuning } from "./tuning.js";

const size = z.int().positive().max(4096);
const pair = z.tuple([size, size]);

const tiles = z.object({
  portable: z.object({ threads: pair, blocks: pair, depth: size }),
  matrix: z.object({ subgroups: pair, fragments: pair, depth: size }),
  wide: z.object({ rows: size, quads: size, depth: size }),
});

/** A tuning as a run records it and as `tune` caches it. */
export const tuningSchema: z.ZodType<Tuning> = z
  .object({
    core: z.enum(CORES),
    precision: z.enum(PRECISIONS),
    tiles,
    convolutionTiles: tiles.optional(),
    attention: z.object({ own: size, other: size }).optional(),
    winograd: z.boolean().default(false),
    busyGroups: size,
  })
  .transform(({ convolutionTiles, attention, ...recorded }) => {
    if (convolutionTiles && attention) return { ...recorded, convolutionTiles, attention };
    // A record without those is of earlier kernels, whose GPU tiles may not fit today's.
    const fitting = { ...DEFAULT_TILES, wide: recorded.tiles.wide };
    return { ...recorded, tiles: fitting, convolutionTiles: fitting, attention: DEFAULT_ATTENTION };
  });
