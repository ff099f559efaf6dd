// Prints how often a threshold's target holds on new synthetic patients. It is meant to in 90% of trials or more.
import { thresholdCoverageOf } from "../test/evaluate/threshold-simulation.js";

const TRIALS = 400;

const rows = [
  { rate: "sensitivity", target: 0.9, patients: 22 },
  { rate: "sensitivity", target: 0.9, patients: 100 },
  { rate: "specificity", target: 0.95, patients: 80 },
].flatMap((goal) =>
  [{ frames: 1 }, { frames: 20, correlation: 0.5 }, { frames: 20, correlation: 0.95 }].map((images) => {
    const { byImage, byPatient } = thresholdCoverageOf({ ...goal, ...images }, TRIALS);
    return { ...goal, ...images, byImage: byImage.toFixed(3), byPatient: byPatient.toFixed(3) };
  }),
);
console.table(rows);
