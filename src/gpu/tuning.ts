import { InputError, option } from "../errors.js";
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

/** How many tokens an attention workgroup owns on a GPU, and how many others it visits at a time. */
export interface AttentionTile {
  own: number;
  other: number;
}

/** Every choice that can change a result's bits. */
export interface Tuning {
  core: Core;
  precision: Precision;
  /** For linear layers. */
  tiles: Tiles;
  convolutionTiles: Tiles;
  attention: AttentionTile;
  /** Whether 3 × 3 convolutions in f32 take Winograd's algorithm, where their sizes repay it. */
  winograd: boolean;
  /** How many workgroups keep the adapter busy. Reductions are split until there are that many. */
  busyGroups: number;
}

export interface Choice {
  core?: Core | "auto";
  precision?: Precision | "auto";
}

/** These fit any adapter that has their core. */
export const DEFAULT_TILES: Tiles = {
  portable: { threads: [16, 8], blocks: [2, 2], depth: 16 },
  matrix: { subgroups: [2, 2], fragments: [4, 2], depth: 32 },
  wide: { rows: 1024, quads: 2, depth: 192 },
};
export const DEFAULT_ATTENTION: AttentionTile = { own: 64, other: 32 };

function row(core: Core, precision: Precision, busyGroups: number, changed: Partial<Tiles> = {}): Tuning {
  const tiles = { ...DEFAULT_TILES, ...changed };
  return {
    core,
    precision,
    tiles,
    busyGroups,
    convolutionTiles: tiles,
    attention: DEFAULT_ATTENTION,
    winograd: false,
  };
}

// The other cores run on a software adapter only to be checked, and small tiles compile faster.
const SOFTWARE_TILES: Tiles = {
  ...DEFAULT_TILES,
  portable: { threads: [8, 8], blocks: [2, 2], depth: 16 },
  matrix: { subgroups: [2, 2], fragments: [4, 2], depth: 16 },
};

/** By adapter family. Only the `software` row comes from timings; the others, from compilers' output. */
const SHIPPED: Record<string, Tuning> = {
  software: {
    ...row("wide", "f32", 8, SOFTWARE_TILES),
    attention: { own: 32, other: 16 },
    winograd: true,
  },
  nvidia: row("matrix", "mixed", 256),
  amd: row("matrix", "mixed", 256),
  apple: row("matrix", "mixed", 256, { matrix: { subgroups: [2, 2], fragments: [4, 4], depth: 32 } }),
  intel: row("matrix", "mixed", 128, { portable: { threads: [16, 8], blocks: [1, 2], depth: 16 } }),
  other: row("portable", "f32", 128, { portable: { threads: [16, 16], blocks: [1, 1], depth: 16 } }),
};

/** Whether the adapter's shipped row comes from timings, so that tuning would gain little. */
export function isMeasured({ software }: AdapterFacts): boolean {
  return software;
}

/**
 * Intel's chips before Xe2, and AMD's before RDNA 3. Their drivers may offer subgroup matrices all the same, which
 * llama.cpp found to be slower than plain products there, or wrong.
 */
const WITHOUT_TENSOR_CORES: Record<string, RegExp> = {
  intel: /^(gen-|xe-lpg)/,
  amd: /^(gcn-|rdna-[12]$)/,
};

/** Whether the matrix core may be chosen for it unasked. */
export function trustsMatrices({ vendor, architecture = "" }: AdapterFacts): boolean {
  return !WITHOUT_TENSOR_CORES[vendor]?.test(architecture);
}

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
    const needsF16 = core === "matrix" && !fragmentFor(adapter, "f32");
    precision = adapter.f16 && (needsF16 || shipped.precision === "mixed") ? "mixed" : "f32";
  }
  if (core === "auto") {
    const hasMatrices = trustsMatrices(adapter) && fragmentFor(adapter, precision);
    core = shipped.core === "matrix" && !hasMatrices ? "portable" : shipped.core;
  }
  if (precision === "mixed" && !adapter.f16) {
    throw new InputError(
      `Mixed precision needs f16, which ${adapter.name} lacks. Use ${option("precision", "f32")}.`,
    );
  }
  if (core === "matrix" && !fragmentFor(adapter, precision)) {
    const fix =
      (adapter.fragments.length > 0 ? `${option("precision", "mixed")}, or ` : "") + option("core", "auto");
    const kind = adapter.fragments.length > 0 ? "f32 subgroup matrices" : "subgroup matrices";
    throw new InputError(`The matrix core needs ${kind}, which ${adapter.name} lacks. Use ${fix}.`);
  }
  return { ...shipped, core, precision };
}
