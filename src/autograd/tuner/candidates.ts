// What the tuner tries. Each list starts with the likeliest, since a search may be cut short.
import type { AdapterFacts } from "../../gpu/adapter.js";
import {
  chooseTuning,
  fragmentFor,
  PRECISIONS,
  trustsMatrices,
  type Choice,
  type Core,
  type Tuning,
} from "../../gpu/tuning.js";
import { KERNEL_CORES } from "../cores/index.js";
import type { Workloads } from "./workloads.js";

/** A change to the best tuning so far. */
export type Change = Partial<Tuning>;

/** The shipped tuning of each core and precision that the adapter has and the choice allows. */
export function coresAndPrecisions(
  adapter: AdapterFacts,
  { core = "auto", precision = "auto" }: Choice,
): Tuning[] {
  // On a CPU, the other cores and f16 are always slower.
  if (adapter.software) return [chooseTuning(adapter, { core, precision })];
  const cores: Core[] =
    core !== "auto" ? [core] : trustsMatrices(adapter) ? ["matrix", "portable"] : ["portable"];
  const precisions = precision === "auto" ? PRECISIONS.toReversed() : [precision];
  return cores.flatMap((core) =>
    precisions
      .filter(
        (precision) =>
          (precision === "f32" || adapter.f16) && (core !== "matrix" || fragmentFor(adapter, precision)),
      )
      .map((precision) => chooseTuning(adapter, { core, precision })),
  );
}

/** The changes to try on each workload. */
export function changesTo({
  core,
  tiles,
  convolutionTiles,
  precision,
  winograd,
  busyGroups,
}: Tuning): Record<keyof Workloads, Change[]> {
  const { tilesToTry, attentionTilesToTry } = KERNEL_CORES[core];
  const [likeliest, ...others] = tilesToTry.map((tile) => ({ tiles: { ...tiles, ...tile } }));
  return {
    products: [
      likeliest,
      { busyGroups: 2 * busyGroups },
      { busyGroups: Math.ceil(busyGroups / 2) },
      ...others,
    ],
    attention: attentionTilesToTry.map((attention) => ({ attention })),
    convolutions: [
      ...(precision === "f32" ? [{ winograd: !winograd }] : []),
      ...tilesToTry.map((tile) => ({ convolutionTiles: { ...convolutionTiles, ...tile } })),
    ],
  };
}
