// Trains the head that a recipe names or, for `auto`, the one that does best in cross-validation of the training bags.
import { distinct } from "../../collections.js";
import { answerBags } from "../../evaluate/bags/bag-answers.js";
import { rowsOf } from "../../evaluate/bags/pool-in-parts.js";
import { deviation, mean } from "../../evaluate/cases.js";
import { fitRegression } from "../../evaluate/regression.js";
import type { Device } from "../../gpu/device.js";
import { CLASSIFIER, type PoolingKind } from "../../models/pooling.js";
import type { Weights } from "../../nn/weights.js";
import { firstAttentionWeights, trainAttentionHead } from "./attention-head.js";
import { lossesOf, standardisationOf, type Lesson, type TrainedHead } from "./lesson.js";
import { trainLinearHead } from "./linear-head.js";

/** Gives what was kept under this name, or else computes and keeps it, so that a run can resume. */
export type Remember = (name: string, compute: () => Promise<Float32Array>) => Promise<Float32Array>;

export interface ChosenHead extends TrainedHead {
  /** Each bag's logits from a head like this one that did not learn from its inner fold. */
  outOfSample?: number[][];
}

/** A head that did no better than chance is made unsure, and is never turned round. */
const LEAST_FACTOR = 0.05;

/** From the one that is likeliest to serve. The mean alone is not tried, since the first can ignore the variances. */
const KINDS_COMPARED: readonly PoolingKind[] = ["mean-variance", "max", "attention"];

interface Candidate {
  outOfSample?: number[][];
  finish(): Promise<TrainedHead>;
}

export async function chooseHead(
  device: Device,
  pool: PoolingKind | "auto",
  lesson: Lesson,
  remember: Remember = (_, compute) => compute(),
): Promise<ChosenHead> {
  const candidates: Candidate[] = [];
  for (const kind of kindsTried(pool, lesson)) {
    if (kind === "attention") candidates.push(await attentionCandidate(device, lesson, remember));
    else {
      const head = await trainLinearHead(device, kind, lesson);
      candidates.push({ outOfSample: head.outOfSample, finish: () => Promise.resolve(head) });
    }
  }
  const best = candidates
    .map((candidate) => calibrated(candidate, lesson))
    .reduce((leader, next) => (clearlyBeats(next, leader, lesson) ? next : leader));
  return { ...(await best.finish()), outOfSample: best.outOfSample };
}

/** Platt's scaling: a factor and a bias for each class, fitted to the out-of-sample logits and folded into the head. */
function calibrated(candidate: Candidate, { bags, classCount }: Lesson): Candidate {
  const { outOfSample } = candidate;
  if (!outOfSample) return candidate;
  const labels = [...Array(classCount).keys()];
  const observations = bags.map(({ label, weight }, at) => ({
    terms: labels.map((each) => [outOfSample[at][each], ...labels.map((other) => Number(other === each))]),
    label,
    weight,
  }));
  const means = [1, ...labels.map(() => 0)];
  const fit = (precisions: number[]): number[] => fitRegression(observations, { means, precisions });
  let [factor, ...biases] = fit(means.map(() => 1));
  if (factor < LEAST_FACTOR) {
    means[0] = LEAST_FACTOR;
    [factor, ...biases] = fit(means.map((_, at) => (at === 0 ? 1e9 : 1)));
  }
  return {
    outOfSample: outOfSample.map((logits) => logits.map((logit, label) => factor * logit + biases[label])),
    async finish() {
      const head = await candidate.finish();
      const [weight, bias] = ["weight", "bias"].map((name) => head.weights.get(`${CLASSIFIER}.${name}`)!);
      weight.values = weight.values.map((value) => factor * value);
      bias.values = bias.values.map((value, label) => factor * value + biases[label]);
      return head;
    },
  };
}

/** At most how many times `chooseHead` calls the lesson's `onEpoch`. */
export function epochsToChoose(pool: PoolingKind | "auto", lesson: Lesson): number {
  const kinds = kindsTried(pool, lesson);
  return lesson.recipe.epochs * (kinds.length + (kinds.includes("attention") ? foldsOf(lesson).length : 0));
}

function kindsTried(pool: PoolingKind | "auto", lesson: Lesson): readonly PoolingKind[] {
  if (pool !== "auto") return [pool];
  return foldsOf(lesson).length > 0 ? KINDS_COMPARED : ["mean"];
}

function foldsOf({ bags }: Lesson): number[] {
  return distinct(bags.map(({ fold }) => fold)).filter(Boolean);
}

/** Among few bags the lowest loss is often luck, so a head must beat an earlier one by a standard error. */
function clearlyBeats(next: Candidate, leader: Candidate, { bags }: Lesson): boolean {
  const [own, others] = [next, leader].map(({ outOfSample }) => lossesOf(bags, outOfSample!));
  const gains = others.map((loss, at) => loss - own[at]);
  return mean(gains) > deviation(gains) / Math.sqrt(gains.length);
}

async function attentionCandidate(device: Device, lesson: Lesson, remember: Remember): Promise<Candidate> {
  const { bags, classCount, recipe } = lesson;
  const standardisation = await standardisationOf(bags.map(({ bag }) => bag));
  const first: Weights = firstAttentionWeights(standardisation, classCount, recipe.seed);
  const outOfSample: number[][] = [];
  for (const fold of foldsOf(lesson)) {
    const heldOut = [...bags.keys()].filter((at) => bags[at].fold === fold);
    const logits = await remember(`attention.fold-${fold}`, async () => {
      const others = bags.filter((each) => each.fold !== fold);
      const { weights } = await trainAttentionHead(device, { ...lesson, bags: others }, first);
      const answers = await answerBags(
        device,
        { kind: "attention", weights },
        heldOut.map((at) => bags[at].bag),
      );
      return Float32Array.from(answers.flatMap((answer) => answer.logits));
    });
    rowsOf(logits, heldOut.length).forEach((row, at) => (outOfSample[heldOut[at]] = row));
  }
  return {
    outOfSample: outOfSample.length > 0 ? outOfSample : undefined,
    finish: () => trainAttentionHead(device, lesson, first),
  };
}
