// The head over a bag's mean, variance or maximum: a logistic regression, whose penalty is chosen by cross-validation.
// The regressions for every penalty and inner fold are rows of one linear layer, so they train in one program.
import * as ops from "../../autograd/ops/index.js";
import { Tape } from "../../autograd/tape.js";
import { Tensor } from "../../autograd/tensor.js";
import { distinct } from "../../collections.js";
import { bagOf, type Bag } from "../../evaluate/bags/bag.js";
import { filledWith, meansAndVariances, usualValues } from "../../evaluate/bags/mean-variance.js";
import { poolInParts, rowsOf } from "../../evaluate/bags/pool-in-parts.js";
import { sum } from "../../evaluate/cases.js";
import type { Device } from "../../gpu/device.js";
import {
  CLASSIFIER,
  classify,
  ITEM_NORM,
  POOLED_NORM,
  pooledWidth,
  standardised,
  type PoolingKind,
} from "../../models/pooling.js";
import { Parameters } from "../../nn/parameters.js";
import type { Weights } from "../../nn/weights.js";
import { Optimizer } from "../optimizer.js";
import { decayed, lossesOf, standardisationOf, type Lesson, type TrainedHead } from "./lesson.js";

/** A penalty is a Gaussian prior on the weights. These are the variances that the priors tried give a logit. */
const LOGIT_VARIANCES = [0.25, 1, 4, 16, 64];
/** For bags that are too few to cross-validate. */
const USUAL_VARIANCE = 4;
/** Each step sees every bag, so the log has a line for each ten of them. */
const STEPS_AN_EPOCH = 10;
/** Over the square root of the width, since each weight is smaller where there are more of them. */
const LEARNING_RATE = 0.2;

type LinearKind = Exclude<PoolingKind, "attention">;

interface Regression {
  penalty: number;
  /** The inner fold that it does not learn from. One that learns from all the bags has none. */
  heldOut?: number;
}

/** `outOfSample` has each bag's logits from the regression that did not learn from its fold. */
export async function trainLinearHead(
  device: Device,
  kind: LinearKind,
  lesson: Lesson,
): Promise<TrainedHead & { outOfSample?: number[][] }> {
  const { bags, classCount } = lesson;
  const folds = distinct(bags.map(({ fold }) => fold)).filter(Boolean);
  const pooled = await poolAll(
    device,
    kind,
    bags.map(({ bag }) => bag),
  );
  const width = pooled.vectors.length / bags.length;
  const variances = folds.length > 0 ? LOGIT_VARIANCES : [USUAL_VARIANCE];
  const penalties = variances.map((variance) => width / (variance * bags.length));
  const regressions = penalties.flatMap((penalty) =>
    [undefined, ...folds].map((heldOut) => ({ penalty, heldOut })),
  );
  const trained = await trainTogether(device, lesson, regressions, pooled);

  const placeOf = (penalty: number, heldOut?: number): number =>
    regressions.findIndex((each) => each.penalty === penalty && each.heldOut === heldOut);
  const logitsUnder = (penalty: number): number[][] =>
    bags.map(({ fold }, at) => trained.logits[at * regressions.length + placeOf(penalty, fold || undefined)]);
  const losses = penalties.map((penalty) => sum(lossesOf(bags, logitsUnder(penalty))));
  const penalty = penalties[losses.indexOf(Math.min(...losses))];
  const chosen = placeOf(penalty);
  const weights = new Map(pooled.statistics);
  for (const name of [`${CLASSIFIER}.weight`, `${CLASSIFIER}.bias`]) {
    const { shape, values } = trained.weights.get(name)!;
    const length = values.length / regressions.length;
    weights.set(name, {
      shape: shape.with(0, classCount),
      values: values.slice(chosen * length, (chosen + 1) * length),
    });
  }
  return {
    pooling: { kind, penalty },
    weights,
    epochs: trained.epochs.map(({ lr, losses }) => ({ lr, loss: losses[chosen] })),
    ...(folds.length > 0 && { outOfSample: logitsUnder(penalty) }),
  };
}

interface Pooled {
  /** A row for each bag, not yet standardised. */
  vectors: Float32Array;
  statistics: Weights;
  /** Which of those standardise the vectors. */
  norm: string;
}

async function poolAll(device: Device, kind: LinearKind, bags: Bag[]): Promise<Pooled> {
  const width = pooledWidth(kind, bags[0].width);
  if (kind !== "mean-variance") {
    const { vectors } = await poolInParts(device, bags, kind, (values) => ({ values, pooling: { kind } }));
    // Standardising each item by these gives the same as standardising the bag's vector.
    return { vectors, statistics: await standardisationOf([bagOf(vectors, width)]), norm: ITEM_NORM };
  }
  const ofItems = await standardisationOf(bags);
  const parameters = new Parameters(device, ofItems);
  const found = await meansAndVariances(device, parameters, bags).finally(() => parameters.dispose());
  const vectors = filledWith(usualValues(found, width), found);
  const ofVectors = await standardisationOf([bagOf(vectors, width)], POOLED_NORM);
  return { vectors, statistics: new Map([...ofItems, ...ofVectors]), norm: POOLED_NORM };
}

interface Trained {
  weights: Weights;
  /** A row for each bag and, within that, each regression. */
  logits: number[][];
  epochs: { lr: number; losses: Float32Array }[];
}

/** Each regression's loss is its bags' weighted mean cross-entropy, plus its penalty times half its squared weights. */
function trainTogether(
  device: Device,
  { bags, classCount, recipe, onEpoch }: Lesson,
  regressions: Regression[],
  { vectors, statistics, norm }: Pooled,
): Promise<Trained> {
  const [width, outputs, rows] = [
    vectors.length / bags.length,
    regressions.length * classCount,
    bags.length * regressions.length,
  ];
  const shares = regressions.map(({ heldOut }) => {
    const counted = bags.map(({ fold, weight }) => (fold === heldOut ? 0 : weight));
    const total = sum(counted);
    return counted.map((weight) => weight / total);
  });
  // With no weights yet, the best biases are the logarithms of the classes' shares.
  const biases = shares.flatMap((own) =>
    Array.from({ length: classCount }, (_, label) =>
      Math.log(1e-6 + sum(own.filter((_, at) => bags[at].label === label))),
    ),
  );
  return device.scope(async () => {
    const parameters = new Parameters(
      device,
      new Map([
        ...statistics,
        [`${CLASSIFIER}.weight`, { shape: [outputs, width], values: new Float32Array(outputs * width) }],
        [`${CLASSIFIER}.bias`, { shape: [outputs], values: Float32Array.from(biases) }],
      ]),
    );
    const optimizer = new Optimizer(parameters, { kind: "adamw" });
    const x = standardised(parameters, Tensor.from(device, [bags.length, width], vectors), norm);
    const labels = Tensor.from(
      device,
      [rows],
      bags.flatMap(({ label }) => regressions.map(() => label)),
      "u32",
    );
    const rowShares = Tensor.from(
      device,
      [rows, 1],
      bags.flatMap((_, at) => shares.map((own) => own[at])),
    );
    const halfPenalties = regressions.flatMap(({ penalty }) =>
      new Array<number>(classCount).fill(penalty / 2),
    );
    const penaltyOfRow = Tensor.from(device, [outputs, 1], halfPenalties);
    const ones = Tensor.from(device, [1, width], new Float32Array(width).fill(1));

    const step = device.compile(() => {
      const tape = new Tape(device);
      const { losses, total } = tape.record(() => {
        const logits = ops.reshape(classify(parameters, x), [rows, classCount]);
        const weighted = ops.multiply(ops.crossEntropy(logits, labels), rowShares);
        const losses = ops.sum(ops.reshape(weighted, [bags.length, regressions.length, 1]), 0);
        const { weight } = parameters.layer(CLASSIFIER);
        const squares = ops.linear(ops.multiply(weight, weight), { weight: ones });
        return {
          losses,
          total: ops.add(ops.sum(losses, 0), ops.sum(ops.multiply(squares, penaltyOfRow), 0)),
        };
      });
      tape.backward(total, optimizer.lossScale);
      return losses.keep();
    });
    try {
      const epochs: Trained["epochs"] = [];
      for (let epoch = 0; epoch < recipe.epochs; epoch++) {
        const rateAt = (at: number): number =>
          decayed(LEARNING_RATE / Math.sqrt(width), (epoch + at / STEPS_AN_EPOCH) / recipe.epochs);
        for (let at = 0; at < STEPS_AN_EPOCH; at++) {
          step.run();
          optimizer.step(rateAt(at));
        }
        epochs.push({ lr: rateAt(0), losses: await step.outputs.read() });
        onEpoch?.();
      }
      return {
        weights: await parameters.read(),
        logits: rowsOf(await classify(parameters, x).read(), rows),
        epochs,
      };
    } finally {
      for (const owned of [step, optimizer]) owned.dispose();
    }
  });
}
