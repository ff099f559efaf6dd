// Pooling over bags of any size. Bag b is the rows from offsets[b] up to offsets[b + 1], and the offsets must not fall.
// They are data, so one recorded program serves any bags that fit its rows.
import softmaxKernel from "#kernels/bags/bag_softmax.wgsl";
import backwardKernel from "#kernels/bags/pool_bags_backward.wgsl";
import weightsKernel from "#kernels/bags/pool_bags_backward_weights.wgsl";
import reduceKernel from "#kernels/bags/reduce_bags.wgsl";
import { InputError } from "../../errors.js";
import { splitSums } from "../launchers/reductions.js";
import { expectAxes, expectShape } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

/** Lavapipe ends a thread's loops after 65,535 turns, so no thread takes more rows than this. */
const LONGEST_PART = 16384;

/** With `scores` [items, 1], the sum weighted by their softmax within each bag. */
export type BagPooling = { kind: "mean" | "max" } | { scores: Tensor };

/** Pools [items, width] to [bags, width], in f32. `offsets` is u32 [bags + 1]. An empty bag gives zeros. */
export function poolBags(features: Tensor, offsets: Tensor, pooling: BagPooling): Tensor {
  expectBags("poolBags", features, offsets);
  if ("scores" in pooling) expectShape("poolBags", "the scores", pooling.scores, [features.rows, 1]);
  const weights = "scores" in pooling ? bagSoftmax(pooling.scores, offsets) : undefined;
  const kind = "kind" in pooling ? pooling.kind : "sum";
  const pooled = reduceBags(features, offsets, { kind, weights });
  const { device, rows: items, quads } = features;
  const bags = pooled.rows;

  return differentiate(pooled, [features, weights], (dy, gradients) => {
    if (gradients.wants(weights)) {
      const share = weights.like();
      device.launch(weightsKernel, {
        bind: { x: features, offsets, dy, weights_gradient: share },
        params: { items, quads, bags },
        threads: items,
      });
      gradients.add(weights, share);
    }
    if (!gradients.wants(features)) return;
    const peaks = kind === "max" ? pooled : undefined;
    const ties = peaks && reduceBags(features, offsets, { term: "ties", peaks });
    const share = features.like({ dtype: "f32" });
    device.launch(backwardKernel, {
      bind: { x: peaks && features, offsets, weights, peaks, ties, dy, x_gradient: share },
      params: { count: items * quads, quads, bags },
      constants: { WEIGHTED: !!weights, MAX: !!peaks },
      threads: items * quads,
    });
    gradients.add(features, share);
  });
}

/** The softmax of f32 scores [items, 1] within each bag. An item in no bag gets 0. */
export function bagSoftmax(scores: Tensor, offsets: Tensor): Tensor {
  expectBags("bagSoftmax", scores, offsets);
  expectShape("bagSoftmax", "the scores", scores, [scores.rows, 1]);
  const launch = (x: Tensor, sums: Tensor, { peaks, dy }: { peaks?: Tensor; dy?: Tensor }): Tensor => {
    const y = scores.like();
    scores.device.launch(softmaxKernel, {
      bind: { x, offsets, peaks, sums, dy, y },
      params: { items: y.rows, bags: sums.rows },
      constants: { BACKWARD: !!dy },
      threads: y.rows,
    });
    return y;
  };
  const peaks = reduceBags(scores, offsets, { kind: "max" });
  const weights = launch(scores, reduceBags(scores, offsets, { term: "exponent", peaks }), { peaks });
  return differentiate(weights, [scores], (dy, gradients) =>
    gradients.add(scores, launch(weights, reduceBags(dy, offsets, { weights }), { dy })),
  );
}

function expectBags(op: string, rows: Tensor, offsets: Tensor): void {
  expectAxes(op, "its input", rows, ["items", "width"]);
  expectAxes(op, "the offsets", offsets, ["bags + 1"]);
  if (offsets.columns < 2) throw new InputError(`${op}: the offsets must give a bag's start and its end.`);
  offsets.expectIndicesBelow(rows.rows + 1, `${op}: with ${rows.rows} items, an offset`);
}

interface Reduction {
  kind?: "sum" | "mean" | "max";
  term?: "exponent" | "ties";
  weights?: Tensor;
  peaks?: Tensor;
}

function reduceBags(x: Tensor, offsets: Tensor, reduction: Reduction): Tensor {
  const bags = offsets.columns - 1;
  const wanted = splitSums(x.device, bags * x.quads, Math.ceil(x.rows / bags));
  const parts = Math.max(wanted.parts, Math.ceil(x.rows / LONGEST_PART));
  const launch = (from: Tensor, { kind, term, weights, peaks }: Reduction, into: number): Tensor => {
    const y = x.like({ shape: [bags * into, x.columns], dtype: "f32" });
    x.device.launch(reduceKernel, {
      bind: { x: from, offsets, weights, peaks, y },
      params: { bags, columns: x.columns, parts: into, first_parts: parts },
      constants: {
        MAX: kind === "max",
        MEAN: kind === "mean",
        WEIGHTED: !!weights,
        EXPONENT: term === "exponent",
        TIES: term === "ties",
        SECOND_PASS: from !== x,
      },
      workgroup: wanted.workgroup,
      threads: y.rows * y.quads,
    });
    return y;
  };
  const partials = launch(x, reduction, parts);
  return parts === 1 ? partials : launch(partials, { kind: reduction.kind === "max" ? "max" : "sum" }, 1);
}
