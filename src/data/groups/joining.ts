// Joins groups that must not be parted, and puts the files of unknown patients in runs.
import { distinct, groupBy } from "../../collections.js";
import { option } from "../../errors.js";
import { counted } from "../../phrases.js";
import type { Sample } from "../dataset.js";
import { byCodePoint } from "../labels.js";
import { isLoneGroup } from "../sources/listing.js";
import { DisjointSets } from "./disjoint-sets.js";
import { isUnknownPatient, runGroup } from "./grouping.js";
import { cutIntoRuns, naturalKey } from "./runs.js";

/** A joined group keeps a patient's name if it has one. */
export function patientsFirst(a: string, b: string): number {
  return Number(isUnknownPatient(a)) - Number(isUnknownPatient(b)) || byCodePoint(a, b);
}

/** Joins the groups of each linked set of samples, through any chain of them, under the first of their names. */
export function joinGroups(
  samples: Sample[],
  links: Sample[][],
  order: (a: string, b: string) => number,
): void {
  const names = distinct(links.flat().map(({ group }) => group)).sort(order);
  const places = new Map(names.map((name, at) => [name, at]));
  const sets = new DisjointSets(names.length);
  for (const linked of links)
    for (const { group } of linked) sets.join(places.get(linked[0].group)!, places.get(group)!);
  for (const sample of samples)
    if (places.has(sample.group)) sample.group = names[sets.find(places.get(sample.group)!)];
}

/**
 * Puts the lone groups in runs of neighbouring names, and says so. Files that were joined go where the first of them
 * does: were they to join their runs too, a few copies would chain all runs into one.
 */
export function groupIntoRuns(samples: Sample[], resolve: (path: string) => string): string[] {
  const lone = samples.filter(({ group }) => isLoneGroup(group));
  const keys = new Map(
    lone.map((sample) => [sample, `${naturalKey(resolve(sample.image.path))} ${sample.label}`]),
  );
  lone.sort((a, b) => byCodePoint(keys.get(a)!, keys.get(b)!));
  const members = groupBy(lone, ({ group }) => group);
  const firsts = Array.from(members.values(), ([first]) => first);
  const runs = cutIntoRuns(firsts);
  const filesIn = (some: Sample[]): string[] =>
    distinct(some.map(({ image, paired }) => image.digest ?? paired!.digest!));
  for (const run of runs.map((files) => files.flatMap(({ group }) => members.get(group)!))) {
    const digests = filesIn(run).sort();
    if (digests.length > 1) for (const sample of run) sample.group = runGroup(digests[0]);
  }
  if (runs.length === firsts.length) return [];
  return [
    `Found no patients for ${counted(filesIn(lone).length, "file")}, so neighbouring names are held out together, ` +
      `in ${counted(runs.length, "run")}. ${option("groupFrom")} or ${option("independent")} changes that.`,
  ];
}
