// Metrics with their uncertainty. Images of one group are not independent, so whole groups are resampled.
import { distinct } from "../collections.js";
import { byCodePoint } from "../data/labels.js";
import { Random } from "../random.js";
import { casesByGroup, type GroupedCase } from "./cases.js";
import { computeMetrics, type Metrics } from "./metrics.js";
import { CLASS_METRICS, combineScores, scorerOf, tabulate, type Scores } from "./scores.js";

export const RESAMPLES = 2000;

/** 95%, by the percentile bootstrap. */
export type Interval = [low: number, high: number];

export interface Estimates extends Metrics {
  groups: number;
  /** Null for a metric that is undefined, or that rests on a single group. */
  intervals: Scores<Interval | null>;
}

/** By image, and under `byGroup` with each group as one case. */
export interface Assessment extends Estimates {
  byGroup: Estimates;
}

export interface Difference {
  value: number | null;
  interval: Interval | null;
  /** Whether the interval leaves out zero. If not, the data cannot tell the two apart. */
  separated: boolean;
}

export function assess(cases: GroupedCase[], classes: string[]): Assessment {
  const { byImage, byGroup } = bootstrapsOf(cases, classes);
  return { ...byImage.estimates(), byGroup: byGroup.estimates() };
}

export function bootstrapsOf(
  cases: GroupedCase[],
  classes: string[],
): Record<"byImage" | "byGroup", Bootstrap> {
  const byImage = new Bootstrap(cases, classes);
  const groups = casesByGroup(cases);
  return { byImage, byGroup: groups.length === cases.length ? byImage : new Bootstrap(groups, classes) };
}

/** The scores of resamples of the groups. The draws depend only on the groups' names, so two are paired. */
class Bootstrap {
  private readonly metrics: Metrics;
  private readonly groups: number;
  private readonly draws: Scores<number>[];

  constructor(
    private readonly cases: GroupedCase[],
    classes: string[],
  ) {
    const names = distinct(cases.map(({ group }) => group)).sort(byCodePoint);
    const placeOf = new Map(names.map((name, place) => [name, place]));
    const places = cases.map(({ group }) => placeOf.get(group)!);
    const score = scorerOf(cases, classes.length);
    this.metrics = computeMetrics(cases, classes);
    this.groups = names.length;
    const [times, weights] = [new Int32Array(names.length), new Float64Array(cases.length)];
    this.draws = Array.from({ length: RESAMPLES }, (_, resample) => {
      const random = new Random("bootstrap", resample);
      times.fill(0);
      for (let drawn = 0; drawn < names.length; drawn++) times[random.below(names.length)]++;
      for (let at = 0; at < places.length; at++) weights[at] = times[places[at]];
      return score(weights);
    });
  }

  estimates(): Estimates {
    return { ...this.metrics, groups: this.groups, intervals: this.intervalsOf(this.draws) };
  }

  /** This model's scores less another's, on the same cases. */
  minus(other: Bootstrap): Scores<Difference> {
    const values = combineScores([this.metrics, other.metrics], ([a, b]) =>
      a === null || b === null ? null : a - b,
    );
    const intervals = this.intervalsOf(
      this.draws.map((draw, resample) => combineScores([draw, other.draws[resample]], ([a, b]) => a - b)),
    );
    return combineScores<number | Interval | null, Difference>([values, intervals], (pair) => {
      const [value, interval] = pair as [number | null, Interval | null];
      return { value, interval, separated: interval !== null && (interval[0] > 0 || interval[1] < 0) };
    });
  }

  /** Resampling one group shows no spread, which must not pass for certainty. */
  private intervalsOf(draws: Scores<number>[]): Scores<Interval | null> {
    const intervals = combineScores(draws, (values) => (this.groups > 1 ? middleOf(values) : null));
    const groupsOf = (label: number): number =>
      distinct(this.cases.filter((each) => each.label === label).map(({ group }) => group)).length;
    return {
      ...intervals,
      perClass: intervals.perClass.map((each, label) =>
        groupsOf(label) > 1 ? each : tabulate(CLASS_METRICS, () => null),
      ),
    };
  }
}

/** The middle 95% of the resamples in which a metric is defined, if most are. */
function middleOf(values: number[]): Interval | null {
  const sorted = Float64Array.from(values.filter((value) => !Number.isNaN(value))).sort();
  if (sorted.length <= values.length / 2) return null;
  const tail = Math.round(0.025 * (sorted.length - 1));
  return [sorted[tail], sorted[sorted.length - 1 - tail]];
}
