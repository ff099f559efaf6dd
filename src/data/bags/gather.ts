// Makes each group of pictures one case: a sample with one label, whose items are those pictures.
import { countsOf, distinct, groupBy } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { counted, listed, quoted, someOf } from "../../phrases.js";
import type { ImageSource, Sample } from "../dataset.js";
import type { Use } from "../duplicates.js";
import { isUnknownPatient } from "../groups/grouping.js";
import { digestOf } from "../images/prepare.js";
import { contentHash } from "../sample-table.js";
import { splitPath } from "../sources/files.js";
import type { Entry } from "../sources/listing.js";
import { NO_VALUE } from "../tables/row.js";

/** An item that more cases than this have is a blank or a control, and tells nothing of whose they are. */
const MOST_CASES_AN_ITEM = 3;
/** Two cases are one patient's if they share this much of the smaller. */
const SHARE_OF_ONE_PATIENT = 0.1;

/** What stands between a case's values in a column where its rows differ. */
const AMONG_VALUES = " | ";

/**
 * A group gives a case for each of its labels and splits, or where patients are unknown, a file does. In predicting,
 * labels have no say.
 */
export async function gatherCases(
  entries: Entry[],
  { unlabelled }: { unlabelled?: boolean },
): Promise<Entry[]> {
  if (!unlabelled) refuseMixedPictures(entries);
  const keyOf = ({ sample: { group, label, split, image, origin } }: Entry): string =>
    JSON.stringify([isUnknownPatient(group) ? image.path || origin : group, unlabelled || label, split]);
  const cases: Entry[] = [];
  for (const members of groupBy(entries, keyOf).values()) cases.push(await caseOf(members));
  return cases;
}

/** A new patient's single pictures cannot be sorted by their labels, so bags that were would flatter the model. */
function refuseMixedPictures(entries: Entry[]): void {
  const pictures = entries.filter(
    ({ sample: { image, label, group }, folder, patientFolder, whole }) =>
      ![folder, patientFolder, whole, image.frame].some(Boolean) && label !== "" && !isUnknownPatient(group),
  );
  for (const [group, members] of groupBy(pictures, ({ sample }) => sample.group)) {
    const labels = distinct(members.map(({ sample }) => quoted(sample.label)));
    if (labels.length === 1) continue;
    const problem =
      `The group ${quoted(group)} has pictures of ${listed(labels)}, and a case has one label. ` +
      `Give all its pictures the patient's label, name each lesion with ${option("column", "group=NAME")}, or leave out ${option("pool")}.`;
    for (const { problems } of members) problems.push(problem);
  }
}

async function caseOf(members: Entry[]): Promise<Entry> {
  const samples = members.map(({ sample }) => sample);
  const [{ paired, columns, ...first }] = samples;
  const problems = distinct(members.flatMap((entry) => entry.problems));
  const all = samples.flatMap(({ image, items = [image] }) => items);
  // A picture that is listed twice, or copied, still counts once.
  const byHash = groupBy(all, (item) => contentHash(item) ?? item.path);
  const items = Array.from(byHash.values(), ([item]) => item);
  const digest = await digestOf(new TextEncoder().encode([...byHash.keys()].sort().join(" ")));
  const folders = distinct(members.map(({ folder, sample }) => folder ?? sample.image.path));
  const path = folders.length === 1 ? folders[0] : commonFolder(folders) || folders[0];
  const sample: Sample = {
    ...first,
    image: { path, ...(problems.length === 0 && { digest }) },
    items,
    ...(members.every(({ folder }) => folder === path) && { isFolder: true }),
    origin: first.origin === first.image.path ? path : first.origin,
    ...(samples.some((each) => each.columns) && { columns: sharedColumns(samples) }),
  };
  return { sample, problems, folder: members[0].folder };
}

function commonFolder(paths: string[]): string {
  let folder = splitPath(paths[0])[0];
  while (folder !== "" && !paths.every((path) => path.startsWith(folder))) folder = splitPath(folder)[0];
  return splitPath(folder).join("");
}

/** A value need be in only one of a case's rows. Where its rows differ, it has them all. */
function sharedColumns(samples: Sample[]): Record<string, string> {
  const headings = distinct(samples.flatMap(({ columns = {} }) => Object.keys(columns)));
  const valuesOf = (heading: string): string[] =>
    distinct(samples.flatMap(({ columns }) => columns?.[heading] || [])).filter(
      (value) => !NO_VALUE.test(value),
    );
  return Object.fromEntries(
    headings.map((heading) => [heading, valuesOf(heading).sort().join(AMONG_VALUES)]),
  );
}

/** For a column that has to give one value a case. */
export function refuseDisagreement(
  samples: readonly Pick<Sample, "origin" | "items">[],
  name: string,
  cells: string[],
): void {
  const at = cells.findIndex((cell, at) => samples[at].items && cell.includes(AMONG_VALUES));
  if (at < 0) return;
  throw new InputError(
    `${samples[at].origin}: this case's rows differ in ${quoted(name)}: ${listed(cells[at].split(AMONG_VALUES).map(quoted))}. Give them one value.`,
  );
}

/** Pairs of cases in different groups that have many of the same files, as when a patient was exported twice. */
export function overlappingCases(cases: Entry[]): Use[][] {
  const files = cases.map(({ sample }) => distinct(sample.items!.flatMap(({ digest }) => digest ?? [])));
  const holdings = files.flatMap((own, at) => own.map((digest) => ({ digest, at })));
  const pairs = [...groupBy(holdings, ({ digest }) => digest).values()]
    .filter(({ length }) => length <= MOST_CASES_AN_ITEM)
    .flatMap((holders) =>
      holders.flatMap((one, at) => holders.slice(at + 1).map((other) => `${one.at} ${other.at}`)),
    );
  return [...countsOf(pairs)].flatMap(([pair, shared]) => {
    const places = pair.split(" ").map(Number);
    const [one, other] = places.map((at) => cases[at].sample);
    // Cases that are the same throughout are found as any duplicates are.
    if (one.group === other.group || one.image.digest === other.image.digest) return [];
    if (shared < SHARE_OF_ONE_PATIENT * Math.min(...places.map((at) => files[at].length))) return [];
    return [places.map((at): Use => ({ entry: cases[at], source: cases[at].sample.image }))];
  });
}

export function itemsOf(samples: Sample[]): ImageSource[][] {
  return samples.map(({ image, items = [image] }) => items);
}

/** If most cases are each a folder that holds its items and no other case's, how far below it those usually lie. */
export function folderDepthOf(samples: Sample[]): number | undefined {
  const named = countsOf(samples.map(({ image }) => image.path));
  const isFolder = ({ image: { path }, items }: Sample): boolean =>
    named.get(path) === 1 &&
    items!.every((item) => item.path.length > path.length && item.path.startsWith(path));
  const depths = samples
    .filter(isFolder)
    .map(({ image, items }) => items![0].path.slice(image.path.length).split(/[\\/]/).filter(Boolean).length)
    .sort((a, b) => a - b);
  return depths.length > samples.length / 2 ? depths[depths.length >> 1] : undefined;
}

/** The rows of a manifest that give this sample again. Only a case that was one folder or one file is one row. */
export function asRows(sample: Sample): Sample[] {
  const { image, items } = sample;
  const isWhole = (item: ImageSource): boolean => item.path === image.path && (!!item.isTile || !item.box);
  if (!items || items.every(isWhole) || sample.isFolder) return [sample];
  const files = items.map((item) => (item.isTile ? { path: item.path, digest: item.digest } : item));
  return Array.from(groupBy(files, contentHash).values(), ([file]) => ({
    ...sample,
    image: file,
    items: undefined,
  }));
}

/** Such as "123 cases of 16 to 198 items". */
export function describeCases(samples: Sample[]): string {
  const sizes = itemsOf(samples)
    .map(({ length }) => length)
    .sort((a, b) => a - b);
  const [least, most] = [sizes[0], sizes.at(-1)!];
  return `${counted(samples.length, "case")} of ${least === most ? "" : `${least} to `}${counted(most, "item")}`;
}

export function refuseLoneItems(samples: Sample[]): void {
  if (itemsOf(samples).some(({ length }) => length > 1)) return;
  throw new InputError(
    `${option("pool")} makes each patient's images one case, and no group here has more than one: ` +
      `${someOf(samples.map(({ origin }) => origin))}. Name the patients, as with ${option("column", "group=NAME")}, or leave it out.`,
  );
}
