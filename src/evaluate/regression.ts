// Multinomial logistic regression of a few coefficients under a Gaussian prior, by Newton's method.
import { logSumExp, softmaxOf } from "./logits.js";
import { sum } from "./cases.js";

export interface Observation {
  /** For each class, what multiplies each coefficient in its logit. */
  terms: number[][];
  label: number;
  weight: number;
}

/** For each coefficient. */
export interface Prior {
  means: number[];
  precisions: number[];
}

const MOST_STEPS = 100;
const SMALLEST_STEP = 1e-9;

/** The coefficients with the least weighted cross-entropy plus Σ precision × (coefficient − mean)² / 2. */
export function fitRegression(observations: Observation[], prior: Prior): number[] {
  let coefficients = prior.means;
  let loss = lossAt(coefficients, observations, prior);
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const [from, step] = [coefficients, newtonStep(coefficients, observations, prior)];
    // Far from the answer a full step may overshoot, so it is halved until the loss falls.
    for (let length = 1; coefficients === from; length /= 2) {
      if (!(length * Math.hypot(...step) > SMALLEST_STEP)) return coefficients;
      const tried = from.map((value, at) => value - length * step[at]);
      const triedLoss = lossAt(tried, observations, prior);
      if (triedLoss < loss) [coefficients, loss] = [tried, triedLoss];
    }
  }
  return coefficients;
}

export function dot(a: number[], b: number[]): number {
  return a.reduce((total, value, at) => total + value * b[at], 0);
}

function lossAt(coefficients: number[], observations: Observation[], { means, precisions }: Prior): number {
  const losses = observations.map(({ terms, label, weight }) => {
    const logits = terms.map((own) => dot(own, coefficients));
    return weight * (logSumExp(logits) - logits[label]);
  });
  return sum(losses) + sum(coefficients.map((value, at) => (precisions[at] * (value - means[at]) ** 2) / 2));
}

function newtonStep(
  coefficients: number[],
  observations: Observation[],
  { means, precisions }: Prior,
): number[] {
  const gradient = coefficients.map((value, at) => precisions[at] * (value - means[at]));
  const hessian = precisions.map((precision, row) =>
    precisions.map((_, column) => (row === column ? precision : 0)),
  );
  const addSquare = (vector: number[], factor: number): void => {
    for (const [row, value] of vector.entries()) {
      if (value === 0) continue;
      for (let column = 0; column <= row; column++) hessian[row][column] += factor * value * vector[column];
    }
  };
  for (const { terms, label, weight } of observations) {
    const probabilities = softmaxOf(terms.map((own) => dot(own, coefficients)));
    const expected = coefficients.map((_, at) =>
      sum(terms.map((own, each) => probabilities[each] * own[at])),
    );
    expected.forEach((value, at) => (gradient[at] += weight * (value - terms[label][at])));
    terms.forEach((own, each) => addSquare(own, weight * probabilities[each]));
    addSquare(expected, -weight);
  }
  return solve(hessian, gradient);
}

/** By Cholesky's factors, which overwrite the lower triangle of the positive definite `matrix`. A matrix library would add more to the page than this saves. */
function solve(matrix: number[][], vector: number[]): number[] {
  const x = [...vector];
  for (const [row, own] of matrix.entries()) {
    for (let column = 0; column <= row; column++) {
      const rest = own[column] - dot(own.slice(0, column), matrix[column]);
      own[column] = column === row ? Math.sqrt(rest) : rest / matrix[column][column];
    }
    x[row] = (x[row] - dot(own.slice(0, row), x)) / own[row];
  }
  for (let row = x.length - 1; row >= 0; row--) {
    x[row] /= matrix[row][row];
    for (let above = 0; above < row; above++) x[above] -= matrix[row][above] * x[row];
  }
  return x;
}
