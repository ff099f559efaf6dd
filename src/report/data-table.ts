// How many images and groups of each class each split held.
import { distinct, groupBy } from "../collections.js";
import { classesOf } from "../data/labels.js";
import { HELD_OUT } from "../data/splits/folds.js";
import { groupCount } from "../evaluate/cases.js";
import type { Findings } from "./findings.js";
import { html, table, type Markup } from "./html.js";

export interface Count {
  split: string;
  /** Absent for all classes together. */
  label?: string;
  images: number;
  groups: number;
}

type Member = { label: string; group: string };

export function dataCounts(findings: Findings): Count[] {
  const splits = splitsOf(findings).filter(([, members]) => members.length > 0);
  const labels = [...classesOf(splits.flatMap(([, members]) => members)), undefined];
  return splits.flatMap(([split, members]) =>
    labels.map((label) => {
      const own = members.filter((member) => label === undefined || member.label === label);
      return { split, label, images: own.length, groups: groupCount(own) };
    }),
  );
}

export function dataTable(counts: Count[]): Markup {
  return table(
    ["Class", ...distinct(counts.map(({ split }) => split))],
    [...groupBy(counts, ({ label }) => label)].map(([label = "All classes", row]) => [
      label,
      ...row.map(({ images, groups }) => html`${images} <small>${groups}</small>`),
    ]),
  );
}

function splitsOf({ basis, samples, external }: Findings): [string, Member[]][] {
  if (basis.kind === "other") return [["External", samples]];
  const inFold = (folds: number[], fold: number): Member[] => samples.filter((_, at) => folds[at] === fold);
  const parts: [string, Member[]][] =
    basis.kind === "folds"
      ? [
          ...Array.from({ length: basis.folds }, (_, at): [string, Member[]] => [
            `Fold ${at + 1}`,
            inFold(basis.sampleFolds, at + 1),
          ]),
          ["Test", inFold(basis.sampleFolds, HELD_OUT)],
        ]
      : [
          ["Training", basis.splits.train],
          ["Validation", basis.splits.validation],
          ["Test", basis.splits.test],
        ];
  return [["All", samples], ...parts, ["External", external?.samples ?? []]];
}
