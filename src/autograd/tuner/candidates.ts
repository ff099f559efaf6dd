// What the tuner tries. Each list starts with the likeliest, since a search may be cut short.
import type { AdapterFacts } from "../../gpu/adapter.js";
import {
  chooseTuning,
  fragmentFor,
  PRECISIONS,
  trustsMatrices,
  type Choice,
  type Core,
  type Tiles,
  type Tuning,
} from "../../gpu/tuning.js";
import type { Workloads } from "./workloads.js";

/** A change to the best tuning so far. */
export type Change = Partial<Tuning>;

type Pair = [number, number];
const pairs = (...sides: Pair[]): Pair[] => sides;

const TILES: { [Name in Core]: Tiles[Name][] } = {
  portable: [16, 8].flatMap((depth) =>
    pairs([2, 2], [1, 2], [1, 1]).flatMap((blocks) =>
      pairs([16, 16], [16, 8], [8, 8]).map((threads) => ({ threads, blocks, depth })),
    ),
  ),
  matrix: [32, 64, 16].flatMap((depth) =>
    pairs([4, 2], [4, 4], [2, 2]).flatMap((fragments) =>
      pairs([2, 4], [2, 2], [4, 2]).map((subgroups) => ({ subgroups, fragments, depth })),
    ),
  ),
  wide: [2, 3].flatMap((quads) => [192, 128, 256].map((depth) => ({ rows: 1024, quads, depth }))),
};

const ATTENTION = [32, 16].flatMap((other) => [64, 128, 32].map((own) => ({ own, other })));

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
  const [likeliest, ...others] = TILES[core].map((tile) => ({ tiles: { ...tiles, [core]: tile } }));
  return {
    products: [
      likeliest,
      { busyGroups: 2 * busyGroups },
      { busyGroups: Math.ceil(busyGroups / 2) },
      ...others,
    ],
    attention: core === "wide" ? [] : ATTENTION.map((attention) => ({ attention })),
    convolutions: [
      ...(precision === "f32" ? [{ winograd: !winograd }] : []),
      ...TILES[core].map((tile) => ({ convolutionTiles: { ...convolutionTiles, [core]: tile } })),
    ],
  };
}
