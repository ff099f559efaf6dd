// The flags that say how a model decides, and how its results are given.
import { Option, type Command } from "commander";
import { PRIMARY_METRICS } from "../study/results.js";
import { number } from "./recipe-flags.js";

export const VIEWS = [
  "--views <n>",
  "average over this many flips and turns of each image, up to 8",
  number,
] as const;

export function withDecisionFlags(command: Command): Command {
  return command
    .option("--positive <class>", "the class to be found, such as the disease")
    .option(
      "--threshold <rule>",
      "sensitivity=0.95, specificity=0.9 or youden on validation, or a probability",
    )
    .option("--abstain <fraction>", 'answer "not sure" on that share of the validation images', number);
}

export function withSubgroupFlag(command: Command): Command {
  const add = (column: string, earlier: string[] = []): string[] => [...earlier, column];
  return command.option(
    "--by <column>",
    "also give results for each value of a sheet's column; repeatable",
    add,
  );
}

export function withContentFlags(command: Command): Command {
  return withSubgroupFlag(command)
    .addOption(
      new Option("--primary <metric>", "the metric that leads and ranks; auc by default").choices(
        PRIMARY_METRICS,
      ),
    )
    .option("--no-images", "leave the data's images out of the report")
    .option("--anonymous", "leave every image, group id, file name and path out of the report");
}
