// The shortcut alarm: whether something other than a picture's content predicts its label, in grouped folds.
import { countsOf, distinct, groupBy } from "../../collections.js";
import { quoted } from "../../phrases.js";
import { Random } from "../../random.js";
import type { Sample } from "../dataset.js";
import { byCodePoint, classesOf } from "../labels.js";
import { type Clue, cluesOf, type ShortcutKind } from "./clues.js";
import { beatsChance, bestClass, type Binned, FOLDS } from "./predictiveness.js";

export interface Shortcut {
  kind: ShortcutKind;
  /** The sheet's heading, for that kind. */
  column?: string;
  /** The class that it tells best from the rest. */
  label: string;
  /** Out of fold, with each group counting once. */
  auc: number;
}

/** A weaker clue is not worth an alarm, however surely it is there. */
const LOWEST_AUC = 0.65;
/** The most that all clues together may raise on labels that are random. */
const FALSE_ALARMS = 0.01;
/** A class with fewer groups is not judged. */
const FEWEST_GROUPS = 5;
/** Larger data is sampled. These are enough to know an AUC to about 0.02. */
const MOST = { groupsOfClass: 500, imagesOfGroup: 16 };
const BINS = { trend: 16, quantity: 6, category: 30 };

/** The strongest of each kind, from the highest AUC down. The samples' order does not matter. */
export function findShortcuts(samples: Sample[]): Shortcut[] {
  const classes = classesOf(samples);
  const units = chooseUnits(samples, classes);
  const supply = countsOf(units.map(({ label }) => label));
  const judged = [...classes.keys()].filter(
    (label) => Math.min(supply.get(label)!, units.length - supply.get(label)!) >= FEWEST_GROUPS,
  );
  // Of two classes, each is the other's rest.
  if (classes.length === 2) judged.shift();
  if (judged.length === 0) return [];

  const trials = cluesOf(samples).flatMap((clue) =>
    binnings(clue, units).map((binned) => ({ clue, binned })),
  );
  const candidates = trials
    .map((trial) => ({ ...trial, ...bestClass(trial.binned, judged) }))
    .filter(({ auc }) => auc >= LOWEST_AUC)
    .sort((a, b) => b.auc - a.auc);
  return [...groupBy(candidates, ({ clue }) => `${clue.kind} ${clue.column}`).values()].flatMap((ofKind) => {
    const sure = ofKind.find(({ binned, auc }) =>
      beatsChance(binned, judged, auc, FALSE_ALARMS / trials.length),
    );
    if (!sure) return [];
    const { kind, column } = sure.clue;
    return { kind, ...(column !== undefined && { column }), label: classes[sure.label], auc: sure.auc };
  });
}

/** A sentence that names no file, group or value of a column. */
export function describeShortcut({ kind, column = "", label, auc }: Shortcut): string {
  const [subject, advice] = {
    size: ["The images' size", "Check that all classes were taken and saved alike."],
    "file type": ["The files' type", "Check that all classes come from the same sources."],
    border: ["The images' border", "Crop it away, or check that all classes come from the same devices."],
    folder: ["The folder above the classes", "Check that all classes come from the same places."],
    column: [`The column ${quoted(column)}`, "Compare the scores within each of its values."],
    count: ["The number of images that a patient has", "Check that all patients were sampled alike."],
  }[kind];
  return (
    `${subject} alone tells ${quoted(label)} from the rest, with an AUC of ${auc.toFixed(2)} on held-out groups, ` +
    `so a good score may not come from the disease. ${advice}`
  );
}

interface Chosen {
  label: number;
  fold: number;
  /** The positions of its samples. */
  members: number[];
}

/** The folds are drawn without the labels, so that shuffled labels are scored exactly as the true ones are. */
function chooseUnits(samples: Sample[], classes: string[]): Chosen[] {
  const random = new Random("shortcut folds", 0);
  const digestOf = (at: number): string => samples[at].image.digest ?? "";
  const groups = [...groupBy(samples.keys(), (at) => samples[at].group)].sort(([a], [b]) =>
    byCodePoint(a, b),
  );
  const units = random.shuffled(groups).flatMap(([, all], place) =>
    Array.from(
      groupBy(
        all.sort((a, b) => byCodePoint(digestOf(a), digestOf(b))),
        (at) => samples[at].label,
      ),
      ([label, members]) => ({
        label: classes.indexOf(label),
        fold: place % FOLDS,
        members: members.slice(0, MOST.imagesOfGroup),
      }),
    ),
  );
  return [...groupBy(units, ({ label }) => label).values()].flatMap((some) =>
    some.slice(0, MOST.groupsOfClass),
  );
}

/** A quantity is tried both as a trend and bin by bin. A clue that never varies is not tried. */
function binnings({ values }: Clue, units: Chosen[]): Binned[] {
  const seen = units.flatMap(({ members }) => members.map((at) => values[at]));
  const commonest = [...countsOf(seen)]
    .sort(([a, usesOfA], [b, usesOfB]) => usesOfB - usesOfA || byCodePoint(String(a), String(b)))
    .map(([value]) => value);
  if (commonest.length < 2) return [];
  const binned = (binCount: number, binOf: (value: string | number) => number, isTrend = false): Binned => ({
    units: units.map(({ members, ...unit }) => ({ ...unit, bins: members.map((at) => binOf(values[at])) })),
    binCount,
    isTrend,
  });
  const kept = commonest.slice(0, BINS.category);
  const byValue = (): Binned => binned(kept.length + 1, (value) => kept.indexOf(value) + 1);
  if (typeof commonest[0] === "string" || commonest.length === 2) return [byValue()];

  const sorted = (seen as number[]).sort((a, b) => a - b);
  const byRank = (count: number, isTrend: boolean): Binned => {
    const edges = distinct(
      Array.from({ length: count }, (_, at) => sorted[Math.floor((at * sorted.length) / count)]),
    );
    // A value that many share is an edge, and has a bin of its own.
    const binOf = (value: string | number): number =>
      edges.reduce((bin, edge) => bin + Number(Number(value) > edge) + Number(Number(value) >= edge), -1);
    const used = distinct(sorted.map(binOf));
    return binned(used.length, (value) => used.indexOf(binOf(value)), isTrend);
  };
  return [
    byRank(BINS.trend, true),
    commonest.length <= BINS.category ? byValue() : byRank(BINS.quantity, false),
  ];
}
