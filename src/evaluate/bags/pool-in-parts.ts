// Pools bags of any size: first each part of a bag, and then the parts, which gives the same as pooling it whole.
import { poolBags } from "../../autograd/ops/index.js";
import { Tensor } from "../../autograd/tensor.js";
import type { Device } from "../../gpu/device.js";
import { ProgramCache } from "../../gpu/program-cache.js";
import type { Embedded, PoolingKind } from "../../models/pooling.js";
import { joinValues } from "../../nn/weights.js";
import { logSumExp } from "../logits.js";
import type { Bag } from "./bag.js";

/** Programs are recorded for this many rows times a power of two, so that a few serve every size of part. */
const FEWEST_ROWS = 64;

export interface PooledBags {
  /** [bags, width of the embedded values] */
  vectors: Float32Array;
  /** For each bag, the items' shares of it: their attention, or else equal ones. */
  shares: Float64Array[];
  /** For each bag, the rows that `embed` gave as `perItem`. */
  perItem: Float32Array[];
}

export async function poolInParts(
  device: Device,
  bags: Bag[],
  kind: PoolingKind,
  embed: (features: Tensor) => Embedded & { perItem?: Tensor },
): Promise<PooledBags> {
  const [{ width }] = bags;
  const programs = new ProgramCache(device, (rows: number) => {
    const [features, offsets] = [Tensor.zeros(device, [rows, width]), Tensor.zeros(device, [2], "u32")];
    const { values, pooling, perItem } = embed(features);
    const equal = Tensor.zeros(device, [rows, 1]);
    const results = [poolBags(values, offsets, pooling), "scores" in pooling ? pooling.scores : equal];
    return { features, offsets, results: [...results, perItem ?? equal].map((result) => result.keep()) };
  });
  const poolPart = async (part: Float32Array): Promise<Part> => {
    const items = part.length / width;
    const rows = Math.max(FEWEST_ROWS, 2 ** Math.ceil(Math.log2(items)));
    const program = programs.get(rows);
    program.outputs.features.write(joinValues([part, new Float32Array((rows - items) * width)]));
    program.outputs.offsets.write([0, items]);
    program.run();
    const [vector, scores, perItem] = await Tensor.readAll(program.outputs.results);
    return {
      vector,
      scores: scores.slice(0, items),
      perItem: perItem.slice(0, (perItem.length / rows) * items),
    };
  };
  try {
    const pooled: Part[][] = [];
    for (const bag of bags) {
      const parts: Part[] = [];
      for (const read of bag.parts) parts.push(await poolPart(await read()));
      pooled.push(parts);
    }
    return {
      vectors: await joinParts(device, pooled, kind),
      shares: pooled.map((parts) => {
        const scores = joinValues(parts.map((part) => part.scores));
        const total = logSumExp(scores);
        return Float64Array.from(scores, (score) => Math.exp(score - total));
      }),
      perItem: pooled.map((parts) => joinValues(parts.map((part) => part.perItem))),
    };
  } finally {
    programs.dispose();
  }
}

interface Part {
  vector: Float32Array;
  /** The items' attention scores. For a mean, they are all 0. */
  scores: Float32Array;
  perItem: Float32Array;
}

/** A part counts in its bag by the sum of its items' exponentiated scores, which for a mean is how many they are. */
function joinParts(device: Device, bags: Part[][], kind: PoolingKind): Promise<Float32Array> {
  const parts = bags.flat();
  return device.scope(() => {
    const rows = (values: ArrayLike<number>): Tensor =>
      Tensor.from(device, [parts.length, values.length / parts.length], values);
    const offsets = Tensor.from(
      device,
      [bags.length + 1],
      offsetsOf(bags.map(({ length }) => length)),
      "u32",
    );
    const pooling =
      kind === "max" ? { kind } : { scores: rows(parts.map(({ scores }) => logSumExp(scores))) };
    return poolBags(rows(joinValues(parts.map(({ vector }) => vector))), offsets, pooling).read();
  });
}

/** Where each of these runs starts, and where the last ends. */
export function offsetsOf(sizes: number[]): number[] {
  let end = 0;
  return [0, ...sizes.map((size) => (end += size))];
}

export function rowsOf(values: Float32Array, count: number): number[][] {
  const width = values.length / count;
  return Array.from({ length: count }, (_, row) =>
    Array.from(values.subarray(row * width, (row + 1) * width)),
  );
}
