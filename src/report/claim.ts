// The 44 items of CLAIM 2024, in short words of our own, with what a run can say to each.
import { distinct } from "../collections.js";
import { groupingOf } from "../data/groups/grouping.js";
import { dataCounts } from "./data-table.js";
import type { Findings } from "./findings.js";
import { limitations } from "./limitations.js";
import { statisticsMethods } from "./methods.js";
import { groupMethods, labelMethods, sizeOf } from "./methods-data.js";
import { decisionSummary } from "./methods-decision.js";
import { leadOf, resultSentence } from "./result-sentence.js";
import { setsOf, type NamedSet } from "./scored-sets.js";
import { primaryMetric, whatWasScored } from "./summary.js";
import { unitOfSamples } from "./titles.js";
import { capitalised, listed } from "./wording.js";

export interface ClaimItem {
  number: number;
  topic: string;
  /** Absent where only the authors can answer. */
  answer?: string;
}

export function claimChecklist(findings: Findings): ClaimItem[] {
  const { basis, samples, scored, variants, version } = findings;
  const sets = setsOf(findings);
  const [external, internal] = [true, false].map((is) =>
    sets.filter(({ name }) => (name === "external") === is),
  );
  const described = (some: NamedSet[]): string => some.map((set) => whatWasScored(set, findings)).join(" ");
  const columns = distinct(
    sets.flatMap(({ subgroups }) => subgroups.flat().map(({ column }) => `“${column}”`)),
  );
  const starts = distinct(variants.flatMap(({ recipe }) => recipe.init));
  const sizes = dataCounts(findings).filter(({ label, split }) => label === undefined && split !== "All");
  const lone = distinct(samples.map(({ group }) => group)).length === samples.length;
  const leaks = internal.flatMap((set) => set.leaks);
  const ensemble = basis.kind === "folds" && sets.length > 1;
  const unit = unitOfSamples(samples);
  const inMethods = "See Methods.";

  const items: [topic: string, answer?: string | false][] = [
    [
      "The title or abstract names the kind of AI",
      `Deep learning: supervised classification of ${unit === "case" ? "cases, each a bag of images (multiple-instance learning)" : "images"}.`,
    ],
    [
      "Summary of the design, methods, results and conclusions",
      scored && `${resultSentence(sets)} The authors must add the conclusions.`,
    ],
    ["Background, intended use and role"],
    ["Aims and hypotheses"],
    ["Prospective or retrospective"],
    ["Goal of the study"],
    ["Sources of the data"],
    ["Inclusion and exclusion criteria"],
    ["Preprocessing", inMethods],
    ["Subsets of the data", labelMethods(findings)],
    ["De-identification"],
    ["Missing data"],
    ["Acquisition protocol"],
    ["How the reference standard was obtained"],
    ["Why that reference standard"],
    ["Who annotated"],
    ["How the test set was annotated"],
    [
      "Variability between and within raters",
      sets.some(({ readers }) => readers?.agreement.length) &&
        "See Readers and scores for the readers' agreement. The authors must add that of whoever set the labels.",
    ],
    [
      "Assignment to partitions",
      `${capitalised(unit)}s in each: ${listed(sizes.map(({ split, images }) => `${split.toLowerCase()} ${images}`))}. ${inMethods}`,
    ],
    [
      "Level at which partitions are disjoint",
      basis.kind !== "other" &&
        [
          lone ? `By ${unit}: each ${unit} was a group of its own.` : "By group.",
          groupMethods(samples),
          !lone && groupingOf(samples) !== "unknown" && "The authors must say what a group is.",
          ...leaks,
        ]
          .filter(Boolean)
          .join(" "),
    ],
    ["Intended size of the test set"],
    ["The model", inMethods],
    ["Software", `lumengrad ${version}, on WebGPU.`],
    [
      "Initial parameters",
      `${listed(starts.map((start) => (start === "none" ? "Random" : `From ${start}`)))}.`,
    ],
    ["Training", "See Methods, and Training."],
    ["Choice of the final model", [inMethods, decisionSummary(findings)].filter(Boolean).join(" ")],
    [
      "Ensembling",
      ensemble
        ? "Outside the folds, the mean probabilities of the folds' models."
        : `Each ${unit} was predicted by one trained model.`,
    ],
    ["Metrics", scored && `${primaryMetric(scored.results)} See Scores for the others.`],
    ["Significance and uncertainty", scored && statisticsMethods(scored).join(" ")],
    ["Robustness", columns.length > 0 && `Results by ${listed(columns)}: see Subgroups.`],
    [
      "Explainability",
      scored?.closeUps.some(({ examples, cases = [] }) => examples.length + cases.length > 0) &&
        `See ${unit === "case" ? "Why these answers" : "Heat maps"}. The explanations were not validated.`,
    ],
    ["Evaluation on internal data", described(internal)],
    ["Testing on external data", described(external) || "None in this report."],
    ["Trial registration"],
    [
      "Numbers included and excluded",
      `Included: ${listed([sizeOf(samples), findings.external && `for the external test, ${sizeOf(findings.external.samples)}`])}. The authors must add the exclusions.`,
    ],
    ["Demographic and clinical characteristics of each partition"],
    ["Performance, with its uncertainty", scored && "See Summary, and Scores."],
    ["Diagnostic performance, with its precision", scored && "See Scores, and Curves."],
    ["Analysis of failures", scored && "See Mistakes, and the confusion under Curves."],
    [
      "Limitations",
      [
        ...limitations(findings),
        // The limitations are of the leading variant alone.
        ...sets.flatMap(({ title, results }) =>
          results.variants
            .filter((_, at) => at !== leadOf(sets[0].results).at)
            .flatMap(({ name, pooled }) =>
              pooled.warnings.map((warning) => `${title}, “${name}”: ${warning}`),
            ),
        ),
      ].join(" "),
    ],
    ["Implications for practice"],
    ["Protocol and technical details", "Methods ends with every setting of the recipe."],
    ["Availability of software, model and data"],
    ["Funding"],
  ];
  return items.map(([topic, answer], at) => ({ number: at + 1, topic, answer: answer || undefined }));
}
