// Infers the patients that nobody named. Each sign joins the samples that it gives one id, and a group is all that
// is joined.
import { distinct, groupBy } from "../../collections.js";
import { option } from "../../errors.js";
import { counted, listed, quoted, someOf } from "../../phrases.js";
import type { Sample } from "../dataset.js";
import type { DicomIds } from "../images/prepare.js";
import { byCodePoint, commonestSpellings } from "../labels.js";
import { splitPath } from "../sources/files.js";
import type { Entry } from "../sources/listing.js";
import { DisjointSets } from "./disjoint-sets.js";
import { INFERRED_FROM } from "./grouping.js";
import { namesPerson, patientColumns } from "./patient-columns.js";
import { findStems } from "./stems.js";

type Ids = (string | undefined)[];

interface Sign {
  /** As it is named in a sentence. */
  source: string;
  /** For each sample. */
  ids: Ids;
  /** Whether its ids are surely people, and not their lesions or slides. */
  namesPersons?: boolean;
}

export interface InferredPatients {
  /** What was found, in a line. */
  readings: string[];
  /** Sets of samples that belong together, though their patient is unknown. */
  relatives: Sample[][];
}

const FOLDERS = "the folders";

/** An id that so many people share, such as a date or "lesion 1", is no specimen's. */
const TOO_MANY_PERSONS = 5;

export function hasNoNamedGroup({ sample, patientFolder }: Entry): boolean {
  return sample.group === "" || Boolean(patientFolder);
}

/**
 * Gives a group to each entry that has none and shows a sign. For predicting, only the surest sign is used, since a
 * group that is too large would mix patients in one answer.
 */
export function inferPatients(
  all: Entry[],
  { dicomIdsOf, surestOnly }: { dicomIdsOf?: (sample: Sample) => DicomIds | undefined; surestOnly?: boolean },
): InferredPatients {
  const entries = all.filter((entry) => hasNoNamedGroup(entry) && entry.sample.image.path !== "");
  const samples = entries.map(({ sample }) => sample);
  // The files of a case's folder are that case's, whatever they are called.
  const stems = findStems(
    entries.map(({ sample: { image, label }, folder }) => ({
      name: folder === undefined ? splitPath(image.path)[1] : "",
      label,
    })),
  );
  const columns = patientColumns(samples).map(({ heading, ids }) => ({
    source: `the column ${quoted(heading)}`,
    ids,
    namesPersons: namesPerson(heading),
  }));
  const found = [
    ...columns.filter(({ namesPersons }) => namesPersons),
    dicomSign(samples.map((sample) => dicomIdsOf?.(sample) ?? {})),
    ...columns.filter(({ namesPersons }) => !namesPersons),
    { source: FOLDERS, ids: entries.map(({ patientFolder }) => patientFolder || undefined) },
    { source: "the file names", ids: stems.patients },
  ]
    .filter(({ ids }) => ids.some(Boolean))
    .map((sign) => ({ ...sign, ids: inOneSpelling(sign.ids) }));
  const { sets, signs } = joinBy(surestOnly ? found.slice(0, 1) : found, samples.length);

  for (const sample of samples) sample.group = "";
  const source = listed(signs.map((sign) => sign.source));
  for (const members of sets.sets()) {
    const ids = signs
      .map((sign) => members.flatMap((at) => sign.ids[at] ?? []))
      .find(({ length }) => length > 0);
    if (!ids) continue;
    const [group] = distinct(ids).sort(byCodePoint);
    for (const at of members)
      Object.assign(samples[at], { group, columns: { ...samples[at].columns, [INFERRED_FROM]: source } });
  }
  const relatives = groupBy(samples.keys(), (at) =>
    samples[at].group === "" ? stems.relatives[at] : undefined,
  );
  relatives.delete(undefined);
  return {
    // A folder's layout has a line of its own, which names its patients.
    readings:
      source === FOLDERS && samples.every(({ origin, image }) => origin === image.path)
        ? []
        : describe(source, samples),
    relatives: Array.from(relatives.values(), (members) => members.map((at) => samples[at])),
  };
}

function inOneSpelling(ids: Ids): Ids {
  const spellings = commonestSpellings(ids.filter((id) => id !== undefined));
  return ids.map((id) => id && spellings.get(id));
}

/** Some tools that remove patients' names write one id into every file. The studies are then all that is left. */
function dicomSign(files: DicomIds[]): Sign {
  const varies = (kind: keyof DicomIds): boolean =>
    distinct(files.flatMap((ids) => ids[kind] ?? [])).length > 1;
  const [byPatient, byStudy] = [varies("patient"), varies("study")];
  const ids = files.map(({ patient, study }) => (byPatient && patient) || (byStudy && study) || undefined);
  return {
    source: `DICOM's ${byPatient ? "patient" : "study"} ids`,
    ids: ids.map((id) => id && `dicom-${id}`),
    namesPersons: byPatient,
  };
}

/** Joins by each sign in turn, from the surest, and gives those that were believed and made a difference. */
function joinBy(found: Sign[], size: number): { sets: DisjointSets; signs: Sign[] } {
  let sets = new DisjointSets(size);
  const signs: Sign[] = [];
  for (const sign of found) {
    const joined = sets.copy().joinEqual(sign.ids);
    const hasId = (at: number): boolean => signs.some(({ ids }) => ids[at]);
    const known = distinct([...sign.ids.keys()].filter(hasId).map((at) => sets.find(at)));
    const addsNothing =
      joined.sets().length === sets.sets().length && sign.ids.every((id, at) => !id || hasId(at));
    if (addsNothing || joinsMost(known, joined) || spansPersons(sign, signs)) continue;
    sets = joined;
    signs.push(sign);
  }
  return { sets, signs };
}

/** Numbers that begin anew for each patient, such as a lesion's or a series', would chain nearly all of them. */
function joinsMost(known: number[], joined: DisjointSets): boolean {
  return [...groupBy(known, (at) => joined.find(at)).values()].some(
    ({ length }) => length > 1 && length > 0.75 * known.length,
  );
}

function spansPersons({ ids }: Sign, surer: Sign[]): boolean {
  const persons = surer.find(({ namesPersons }) => namesPersons)?.ids ?? [];
  return [...groupBy(persons.keys(), (at) => ids[at])].some(
    ([id, members]) => id && distinct(members.flatMap((at) => persons[at] ?? [])).length >= TOO_MANY_PERSONS,
  );
}

function describe(source: string, samples: Sample[]): string[] {
  const groups = distinct(samples.map(({ group }) => group)).filter(Boolean);
  if (groups.length === 0) return [];
  return [
    `Found ${counted(groups.length, "group")} in ${source}, taken for patients: ${someOf(groups.map(quoted))}. ` +
      `${option("groupFrom")}, ${option("column", "group=NAME")} or ${option("independent")} changes that.`,
  ];
}
