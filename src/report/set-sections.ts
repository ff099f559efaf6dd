// The sections that follow a model from one set of samples to the next.
import { groupBy } from "../collections.js";
import { classEstimates, type Estimates } from "../evaluate/assessment.js";
import { FEWEST_ANONYMOUS_GROUPS } from "../evaluate/subgroups.js";
import { counted } from "../phrases.js";
import { headlineOf } from "../study/results.js";
import type { Exhibits } from "./exhibits.js";
import type { Findings } from "./findings.js";
import { html, table, type Content } from "./html.js";
import { decisionMethods } from "./methods-decision.js";
import { classCalibrationFigure, confusionFigure, coverageFigure, rocFigure } from "./score-figures.js";
import {
  BY_GROUP,
  calibrationTable,
  classTable,
  differenceCell,
  estimate,
  INTERVALS,
  metricsTable,
  titleOf,
} from "./score-tables.js";
import { sideBySide, type NamedSet } from "./scored-sets.js";
import { comparedMetrics, groupsDiffer, headlineTitle, unitOf } from "./verdicts.js";
import { capitalised, scoreText } from "./wording.js";

const RATES = ["sensitivity", "specificity", "precision", "npv"] as const;

export function operatingPointSection(findings: Findings, sets: NamedSet[], show: Exhibits): Content {
  const [{ results }] = sets;
  const positive = results.variants[0].pooled.operatingPoint?.positive;
  if (positive === undefined) return false;
  const several = results.variants.length > 1;
  const row = (title: string, level: Estimates): Content[] => {
    const { intervals, ...rates } = classEstimates(level, positive);
    return [title, sizeCell(level), ...RATES.map((rate) => estimate(rate, rates[rate], intervals[rate]))];
  };
  const rows = results.variants.flatMap(({ name, pooled }, at) => {
    const { validation } = pooled.operatingPoint!;
    const chosen = validation && [
      findings.basis.kind === "folds" ? "Validation, mean of the folds" : "Validation",
      sizeCell(validation),
      ...[validation.sensitivity, validation.specificity].map((rate) => scoreText("sensitivity", rate)),
      ...["", ""],
    ];
    const scored = sets.flatMap(({ title, results }) => {
      const { pooled } = results.variants[at];
      return [
        row(title, pooled),
        ...(groupsDiffer(results) ? [row(`${title}, by group`, pooled.byGroup)] : []),
      ];
    });
    const own = chosen && sets[0].name !== "validation" ? [chosen, ...scored] : scored;
    return own.map((cells) => (several ? [name, ...cells] : cells));
  });
  return [
    html`<p>${decisionMethods(findings).join(" ")}</p>`,
    show.table(
      table([...(several ? ["Variant"] : []), "Data", "Cases", ...RATES.map(titleOf)], rows, several ? 2 : 1),
      `“${positive}” against the rest. Validation has no intervals, since the operating point was fitted to it. ${INTERVALS}`,
      "operating-point",
    ),
  ];
}

export function externalSection(sets: NamedSet[], show: Exhibits): Content {
  if (sets.length < 2 || sets.at(-1)!.name !== "external") return false;
  // The internal result that comes nearest: a study's kept-back test was scored by the same ensemble.
  const pair = sets.slice(-2);
  const both = sideBySide(pair);
  const csv = "external-metrics";
  return [
    show.table(
      metricsTable(both, "byImage"),
      `The internal and the external result, by ${unitOf(both)}. ${INTERVALS}`,
      csv,
    ),
    pair.some(({ results }) => groupsDiffer(results)) &&
      show.table(metricsTable(both, "byGroup"), `The same by group. ${BY_GROUP}`, csv),
    show.table(classTable(both, "Data"), `Each class against the rest, by ${unitOf(both)}.`, csv),
    show.table(calibrationTable(both, "Data"), "Calibration of each class's probability.", "calibration"),
    show.figure("external-roc", rocFigure(both), "Internal and external ROC curves."),
    show.figure("external-confusion", confusionFigure(both), "Internal and external confusion."),
    show.figure("external-calibration", classCalibrationFigure(both), "Internal and external calibration."),
  ];
}

export function subgroupSection({ anonymous }: Findings, sets: NamedSet[], show: Exhibits): Content {
  const pooling = anonymous ? ` Values that under ${FEWEST_ANONYMOUS_GROUPS} groups share are pooled.` : "";
  const tables = sets.flatMap(({ title, results, subgroups }) => {
    const [{ pooled }] = results.variants;
    const variant = results.variants.length > 1 ? ["Variant"] : [];
    const metrics = comparedMetrics(results);
    const titles = metrics.map((metric) => capitalised(headlineTitle(metric, pooled)));
    const all = subgroups.flatMap((own, at) =>
      own.map((each) => ({
        ...each,
        shown: each.value || "(blank)",
        names: variant.map(() => results.variants[at].name),
      })),
    );
    return [...groupBy(all, ({ column }) => column)].map(([column, members]) => {
      const ordered = [...groupBy(members, ({ value }) => value).values()].flat();
      const scores = ordered.map((each) => [
        ...[each.shown, ...each.names, sizeCell(each)],
        ...metrics.map((metric) =>
          estimate(metric, headlineOf(each, metric, pooled), headlineOf(each.intervals, metric, pooled)),
        ),
      ]);
      const compared = ordered.filter(({ difference }) => difference);
      const differences = compared.map(({ shown, names, difference }) => [
        ...[shown, ...names],
        ...metrics.map((metric) => differenceCell(metric, headlineOf(difference!.scores, metric, pooled))),
      ]);
      return [
        show.table(
          table(
            [column, ...variant, capitalised(`${unitOf(results)}s`), ...titles],
            scores,
            1 + variant.length,
          ),
          `${title}, by “${column}”. A metric that needs a class which a subgroup lacks is n/a.${pooling} ${INTERVALS}`,
          "subgroups",
        ),
        compared.length > 0 &&
          show.table(
            table([column, ...variant, ...titles], differences, 1 + variant.length),
            `Each subgroup less the largest, “${compared[0].difference!.from}”. The intervals are not adjusted for the number of subgroups, and accuracy also differs with the mix of classes.`,
            "subgroup-differences",
          ),
      ];
    });
  });
  return tables.length > 0 && tables;
}

export function coverageSection(sets: NamedSet[], show: Exhibits): Content {
  const all = sideBySide(sets);
  const rows = all.variants.flatMap(({ name, pooled: { abstention, accuracy, intervals } }) => {
    if (!abstention) return [];
    const sure = (["coverage", "accuracy"] as const).map((share) =>
      estimate("accuracy", abstention[share], abstention.intervals[share]),
    );
    return [[name, ...sure, estimate("accuracy", accuracy, intervals.accuracy)]];
  });
  return [
    rows.length > 0 &&
      show.table(
        table(["Data", "Answered", "Accuracy on those", "Accuracy on all"], rows),
        `The ${unitOf(all)}s that the model was sure of. ${INTERVALS}`,
      ),
    show.figure(
      "coverage",
      coverageFigure(all),
      "Accuracy if the model answered only those that it is surest of, and said “not sure” of the rest." +
        (rows.length > 0 ? " Rings mark where it does so." : ""),
    ),
  ];
}

function sizeCell({ samples, groups }: { samples: number; groups: number }): Content {
  return html`${samples} <small>${counted(groups, "group")}</small>`;
}
