// What a user is told of the `auto` recipe's choices.
import { option } from "../errors.js";
import { definitionOf } from "../models/families.js";
import { counted } from "../phrases.js";
import { countsIn, FEW_GROUPS, type Facts } from "./auto.js";
import type { Design } from "./design.js";
import { objectiveOf } from "./objectives/index.js";
import type { Plan } from "./plan.js";

const LOOKS = { stained: "stained image", natural: "natural-colour image", grey: "grey image" };

/** One line, in the options that would change each choice. */
export function describeAuto(facts: Facts, { recipe, architecture }: Design): string {
  const data = facts.look
    ? `${counted(facts.samples, LOOKS[facts.look])} in ${counted(facts.groups, "group")}`
    : counted(facts.samples, "case");
  const training = [
    option("freeze", recipe.freeze),
    option("epochs", recipe.epochs),
    recipe.augment === "crop"
      ? option("jitter", recipe.jitter.join(",") || "none")
      : option("augment", recipe.augment),
    option("standardise", recipe.standardise),
  ];
  const encoder = [
    ...[recipe.init].flat().map((init) => option("init", init)),
    option("imageSize", recipe.imageSize),
  ];
  const choices = [
    ...(definitionOf(architecture).given ? [] : encoder),
    ...(recipe.pool ? [option("pool", recipe.pool)] : training),
    recipe.classWeights === "balanced" && option("classWeights", "balanced"),
    facts.hasPairs && option("alignment", recipe.alignment),
  ].filter(Boolean);
  const unused = facts.hasPairs && recipe.modality === "image" && !objectiveOf(recipe).needsPairs;
  return `Recipe for ${data}, on a ${facts.adapter.toUpperCase()}: ${choices.join(" ")}${unused ? " (the paired images are not used)" : ""}`;
}

/** For a single run, whose one test says little if the groups are few. */
export function fewGroupsAdvice({
  dataset: { samples },
  splits,
}: Pick<Plan, "dataset" | "splits">): string[] {
  const { groups, groupsByClass } = countsIn(samples);
  if (groups >= FEW_GROUPS) return [];
  const tested = countsIn(splits.test).groups;
  const trouble =
    tested > 0
      ? `With ${counted(groups, "group")}, a test on ${tested} of them says little.`
      : `No test is held out of these ${counted(groups, "group")}, so this run gives no score to report.`;
  const folds = Math.min(...groupsByClass);
  const advice =
    folds < 2
      ? "A study, which tests on every group in turn, needs two groups or more of each class."
      : `A study is the better tool, since it tests on every group in turn: lumengrad study DATA${folds < 5 ? ` --folds ${folds}` : ""} --out STUDY`;
  return [`${trouble} ${advice}`];
}
