import type { Sample } from "../data/dataset.js";
import { objectiveOf } from "./objectives/index.js";
import type { Plan } from "./plan.js";

/** The plain classifiers that a plan's objective learns from, by name. They keep to its recipe and its splits. */
export function teacherPlans(plan: Plan): [string, Plan][] {
  const { recipe, splits } = plan;
  return Object.entries(objectiveOf(recipe).teachers ?? {}).map(([name, modality]) => {
    const usable = (samples: Sample[]): Sample[] => samples.filter((sample) => sample[modality]);
    return [
      name,
      {
        ...plan,
        recipe: { ...recipe, alignment: "none", modality },
        splits: { ...splits, train: usable(splits.train), validation: usable(splits.validation) },
      },
    ];
  });
}
