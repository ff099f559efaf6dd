import { z } from "zod";
import { LAYER_KINDS, type LayerList } from "../../nn/layer-list.js";

const MOST_LAYERS = 10_000;

export const layerListSchema: z.ZodType<LayerList> = z
  .array(z.tuple([z.enum(LAYER_KINDS)], z.unknown()))
  .min(1)
  .max(MOST_LAYERS);
