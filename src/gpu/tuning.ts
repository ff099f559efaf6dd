import { InputError } from "../errors.js";
import type { AdapterFacts, Fragment } from "./adapter.js";

export const CORES = ["portable", "matrix", "wide"] as const;
export const PRECISIONS = ["f32", "mixed"] as const;
export type Core = (typeof CORES)[number];
export type Precision = (typeof PRECISIONS)[number];

/** Each core's GEMM tile. Pairs are [down, across], and a block is 4 × 4 values. */
export interface Tiles {
  portable: { threads: [number, number]; blocks: [number, number]; depth: number };
  matrix: { subgroups: [number, number]; fragments: [number, number]; depth: number };
  wide: { rows: number; quads: number; depth: number };
}

/** Every choice that can change a result's bits. */
export interface Tuning {
  core: Core;
  precision: Precision;
  tiles: Tiles;
  /** How many workgroups keep the adapter busy. Reductions are split until there are that many. */
  busyGroups: number;
}

export interface Choice {
  core?: Core | "auto";
  precision?: Precision | "auto";
}

const TILES: Tiles = {
  portable: { threads: [8, 8], blocks: [2, 2], depth: 16 },
  matrix: { subgroups: [2, 2], fragments: [4, 4], depth: 32 },
  wide: { rows: 1024, quads: 3, depth: 96 },
};

/** By adapter family. Only the `software` row comes from measurements. */
const SHIPPED: Record<string, Tuning> = {
  software: {
    core: "wide",
    precision: "f32",
    // The other cores run here only to be checked, and small tiles compile faster.
    tiles: { ...TILES, matrix: { subgroups: [2, 4], fragments: [2, 1], depth: 16 } },
    busyGroups: 8,
  },
  nvidia: {
    core: "matrix",
    precision: "mixed",
    tiles: {
      ...TILES,
      portable: { threads: [16, 8], blocks: [2, 2], depth: 16 },
      matrix: { subgroups: [2, 4], fragments: [4, 2], depth: 32 },
    },
    busyGroups: 512,
  },
  amd: {
    core: "matrix",
    precision: "mixed",
    tiles: {
      ...TILES,
      portable: { threads: [16, 8], blocks: [2, 2], depth: 16 },
      matrix: { subgroups: [2, 2], fragments: [4, 2], depth: 32 },
    },
    busyGroups: 256,
  },
  apple: { core: "matrix", precision: "mixed", tiles: TILES, busyGroups: 256 },
  intel: {
    core: "matrix",
    precision: "mixed",
    tiles: {
      ...TILES,
      portable: { threads: [16, 8], blocks: [1, 2], depth: 16 },
      matrix: { subgroups: [2, 2], fragments: [4, 2], depth: 32 },
    },
    busyGroups: 128,
  },
  other: {
    core: "portable",
    precision: "f32",
    tiles: { ...TILES, portable: { threads: [16, 16], blocks: [1, 1], depth: 16 } },
    busyGroups: 128,
  },
};

/** The adapter's best fragment for a precision: f16 operands where allowed, then the largest. */
export function fragmentFor({ fragments }: AdapterFacts, precision: Precision): Fragment | undefined {
  const usable = fragments.filter(({ operand }) => precision === "mixed" || operand === "f32");
  const rank = ({ operand, M, N, K }: Fragment): number => (operand === "f16" ? 1e6 : 0) + M * N * K;
  return usable.sort((a, b) => rank(b) - rank(a)).at(0);
}

/** Fills in what is left to `auto` from the shipped table, and refuses what the adapter cannot do. */
export function chooseTuning(adapter: AdapterFacts, { core = "auto", precision = "auto" }: Choice): Tuning {
  const shipped = SHIPPED[adapter.software ? "software" : adapter.vendor] ?? SHIPPED.other;
  if (precision === "auto") {
    const needsHalves = core === "matrix" && !fragmentFor(adapter, "f32");
    precision = adapter.f16 && (needsHalves || shipped.precision === "mixed") ? "mixed" : "f32";
  }
  if (core === "auto") {
    core = shipped.core === "matrix" && !fragmentFor(adapter, precision) ? "portable" : shipped.core;
  }
  if (precision === "mixed" && !adapter.f16) {
    throw new InputError(`Mixed precision needs f16, which ${adapter.name} lacks. Use --precision f32.`);
  }
  if (core === "matrix" && !fragmentFor(adapter, precision)) {
    const fix = adapter.fragments.length > 0 ? "--precision mixed, or --core auto" : "--core auto";
    const kind = adapter.fragments.length > 0 ? "f32 subgroup matrices" : "subgroup matrices";
    throw new InputError(`The matrix core needs ${kind}, which ${adapter.name} lacks. Use ${fix}.`);
  }
  return { ...shipped, core, precision };
}
