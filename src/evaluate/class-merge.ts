// Scoring a model on coarser classes than it learnt, such as five as normal against abnormal, with no retraining.
import { distinct } from "../collections.js";
import type { Sample } from "../data/dataset.js";
import { byCodePoint, commonestSpellings, nameKey, tidy } from "../data/labels.js";
import type { Decision } from "../models/stored.js";
import { listed, quoted } from "../phrases.js";
import type { Case } from "./cases.js";
import { mostLikely } from "./decision.js";

/** A merged class's probability is the sum of its parts'. */
export class ClassMerge {
  readonly classes: string[];

  private constructor(
    private readonly own: string[],
    /** Each of the model's classes under its new name. */
    private readonly names: Map<string, string>,
    /** The keys of the classes whose samples are left out. The model can still predict them, which is a mistake. */
    private readonly leftOut: Set<string> = new Set(),
  ) {
    this.classes = distinct(names.values()).sort(byCodePoint);
  }

  /**
   * Nothing where the mapping only brings the data's labels to the model's. That is so if it changes none of the
   * model's classes, or if it swaps or shifts names, as for a hospital that numbers its grades from 1 and not from 0.
   */
  static of(classes: string[], mapping: Record<string, string> = {}): ClassMerge | undefined {
    const spellings = commonestSpellings(Object.values(mapping).map(tidy));
    const own = new Map(classes.map((name) => [nameKey(name), name]));
    const entries = Object.entries(mapping).map(([from, to]) => [nameKey(from), tidy(to)]);
    const changes = new Map(
      entries.flatMap(([from, to]) =>
        to && from !== nameKey(to) ? [[from, own.get(nameKey(to)) ?? spellings.get(to)!]] : [],
      ),
    );
    const names = new Map(classes.map((name) => [nameKey(name), changes.get(nameKey(name)) ?? name]));
    const merge = new ClassMerge(classes, names, new Set(entries.flatMap(([from, to]) => (to ? [] : from))));
    const isChain = [...changes.values()].some((to) => changes.has(nameKey(to)));
    const isShift =
      isChain &&
      (merge.classes.length === classes.length || [...changes.keys()].some((from) => !own.has(from)));
    return isShift || ![...changes.keys()].some((from) => own.has(from)) ? undefined : merge;
  }

  nameOf(label: string): string {
    return this.names.get(nameKey(label))!;
  }

  /** Samples with the model's own labels, under the merged ones. */
  samples(samples: Sample[]): Sample[] {
    return samples
      .filter(({ label }) => !this.leavesOut(label))
      .map((each) => ({ ...each, label: this.nameOf(each.label) }));
  }

  /** The likeliest of the model's own classes within a merged one. It is what a heat map can explain. */
  chiefPart(merged: number, probabilities: number[], classes: string[]): number {
    return mostLikely(
      probabilities.map((value, at) => (this.nameOf(classes[at]) === this.classes[merged] ? value : -1)),
    );
  }

  private leavesOut(label: string): boolean {
    return this.leftOut.has(nameKey(label));
  }

  /** `classes` gives the order of the model's own probabilities. */
  probabilities(probabilities: number[], classes: string[]): number[] {
    const sums = this.classes.map(() => 0);
    for (const [at, name] of classes.entries())
      sums[this.classes.indexOf(this.nameOf(name))] += probabilities[at];
    return sums;
  }

  /** Cases of the model's own classes, as cases of the merged ones, with no rule. */
  cases<Each extends Case>(cases: Each[], classes: string[]): Each[] {
    return cases
      .filter(({ label }) => !this.leavesOut(classes[label]))
      .map((each) => ({
        ...each,
        label: this.classes.indexOf(this.nameOf(classes[each.label])),
        probabilities: this.probabilities(each.probabilities, classes),
        rule: undefined,
      }));
  }

  /** What still holds of a model's decision. A threshold does if its class was merged with no other. */
  decision(stored: Decision | undefined): Decision | undefined {
    if (!stored) return undefined;
    const { temperature, positive, threshold } = stored;
    if (positive === undefined) return { temperature };
    const name = this.nameOf(positive);
    const isAlone = [...this.names.values()].filter((each) => each === name).length === 1;
    return isAlone && threshold !== undefined
      ? { ...stored, positive: name }
      : { temperature, positive: name };
  }

  /** `given`, and what the model's own mapping becomes with it, so that data in the labels from before both is read too. */
  mapping(given: Record<string, string>, own: Record<string, string> = {}): Record<string, string> {
    const named = Object.keys(given).map(nameKey);
    const through = Object.entries(own)
      .filter(([from]) => !named.includes(nameKey(from)))
      .map(([from, to]): [string, string] => [
        from,
        this.leavesOut(to) ? "" : (this.names.get(nameKey(to)) ?? to),
      ]);
    return { ...Object.fromEntries(through), ...given };
  }

  describe(): string {
    const parts = this.classes.flatMap((name) => {
      const own = this.own.filter((each) => this.nameOf(each) === name);
      return own.length === 1 && own[0] === name ? [] : `${own.map(quoted).join(" + ")} as ${quoted(name)}`;
    });
    return `The model's probabilities were summed, to score ${listed(parts)}.`;
  }
}
