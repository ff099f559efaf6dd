// The temperature that divides a model's logits, so that its probabilities mean what they say.
import { patientCount, sum, type GroupedCase } from "./cases.js";
import { logOf, tempered } from "./decision.js";

/** Of the temperature's logarithm, before any data is seen: most models need between a half and two. */
const PRIOR_DEVIATION = 0.7;
const RANGE = { lowest: 0.1, highest: 10 };

type Calibrate = (probabilities: number[], temperature: number) => number[];

/**
 * The most probable temperature, under a log-normal prior round 1. The prior weighs about as much as six patients, so
 * a few of them, or a set with no mistake in it, move the temperature only a little, and none leave it at 1.
 */
export function fitTemperature(cases: GroupedCase[], calibrate: Calibrate = tempered): number {
  if (cases.length === 0) return 1;
  // One patient's frames say much the same, so the cases together weigh only as much as their patients.
  const weight = patientCount(cases) / cases.length;
  // The derivative of the cross-entropy with respect to one over the temperature.
  const overconfidence = (temperature: number): number =>
    sum(
      cases.map(
        ({ label, probabilities }) =>
          sum(calibrate(probabilities, temperature).map((share, at) => share * logOf(probabilities[at]))) -
          logOf(probabilities[label]),
      ),
    );
  let { lowest, highest } = RANGE;
  while (highest - lowest > 1e-9) {
    const middle = (lowest + highest) / 2;
    if ((weight * overconfidence(middle)) / middle > Math.log(middle) / PRIOR_DEVIATION ** 2) lowest = middle;
    else highest = middle;
  }
  return (lowest + highest) / 2;
}
