// The sample table: a manifest that also has each sample's content hash, and its split or fold.
import { parse } from "csv-parse/browser/esm/sync";
import { stringify } from "csv-stringify/browser/esm/sync";
import { distinct, groupBy } from "../collections.js";
import { InputError } from "../errors.js";
import { imageName, type ImageSource, type Modality, type Sample } from "./dataset.js";
import { boxText } from "./images/boxes.js";
import { headingKey } from "./labels.js";
import type { Splits } from "./splits/splits.js";
import { COLUMNS } from "./tables/columns.js";
import { TEXT_MARK } from "./tables/row.js";

export const HASH_DIGITS: number = 16;
const MODALITIES = ["image", "paired"] as const;
const SPLITS = ["train", "validation", "test"] as const;
const HASH_HEADINGS = { image: "image_hash", paired: "paired_hash" };

/** What a table says of a sample, with no need of its images. */
export interface SampleRow extends Pick<Sample, "label" | "group" | "split" | "fold"> {
  /** Where the image was, for people. Only `hashes` identify it. */
  name: string;
  hashes: Partial<Record<Modality, string>>;
}

/** The hash of a file's bytes, with the frame or the box. Moving or renaming the file does not change it. */
export function contentHash(source: ImageSource | undefined): string | undefined {
  if (source?.digest === undefined) return undefined;
  const name = imageName({ ...source, path: source.digest.slice(0, HASH_DIGITS) });
  return source.box && !name.includes("#xywh=") ? `${name}#xywh=${boxText(source.box)}` : name;
}

export function rowOf({ image, paired, label, group, split, fold }: Sample): SampleRow {
  const hashes = { image: contentHash(image), paired: contentHash(paired) };
  return { name: imageName(image), hashes, label, group, split, fold };
}

/** These samples, in their own order, each marked with the split that holds it. */
export function withSplits(samples: Sample[], splits: Splits): Sample[] {
  const splitOf = new Map(SPLITS.flatMap((split) => splits[split].map((sample) => [sample, split])));
  return samples.map((sample) => ({ ...sample, split: splitOf.get(sample) }));
}

export function bySplit<Item extends Pick<Sample, "split">>(samples: Item[]): Splits<Item> {
  const [train, validation, test] = SPLITS.map((name) => samples.filter(({ split }) => split === name));
  return { train, validation, test };
}

/** The samples in the rows' order, each with its row's split and fold. Nothing if they are not the rows' samples. */
export function matchRows(rows: SampleRow[], samples: Sample[]): Sample[] | undefined {
  const hashed = MODALITIES.filter((modality) => rows.some(({ hashes }) => hashes[modality]));
  const keyOf = ({ hashes, label, group }: SampleRow): string =>
    JSON.stringify([hashed.map((modality) => hashes[modality] ?? ""), label, group]);
  return matchByKey(
    rows.map((row) => ({ ...row, key: keyOf(row) })),
    samples,
    samples.map((sample) => keyOf(rowOf(sample))),
  );
}

/** `keys` has each sample's. */
export function matchByKey(
  rows: (Pick<SampleRow, "split" | "fold"> & { key: string })[],
  samples: Sample[],
  keys: string[],
): Sample[] | undefined {
  const unclaimed = groupBy(samples.keys(), (at) => keys[at]);
  const isGiven = new Set(samples.map(({ split }) => split));
  const found = rows.flatMap(({ key, split, fold }) => {
    const sample = samples[unclaimed.get(key)?.shift() ?? -1] as Sample | undefined;
    // A part that the data holds out itself must still be the table's.
    const hasMoved = (part: Sample["split"]): boolean =>
      isGiven.has(part) && (sample?.split === part) !== (split === part);
    if (!sample || (split && (hasMoved("validation") || hasMoved("test")))) return [];
    return { ...sample, split: split ?? sample.split, fold };
  });
  return found.length === rows.length && rows.length === samples.length ? found : undefined;
}

/** As a CSV file that is also a manifest. `pathOf` gives an image's path from where that will be kept. */
export function encodeSampleTable(samples: Sample[], pathOf: (path: string) => string): string {
  const nameOf = (source?: ImageSource): string =>
    source ? imageName({ ...source, path: pathOf(source.path) }) : "";
  const hasSplits = samples.some(({ split }) => split);
  const own: Record<string, (sample: Sample) => string> = {
    image: ({ image }) => nameOf(image),
    paired: ({ paired }) => nameOf(paired),
    label: ({ label }) => label,
    group: ({ group }) => group,
    box: ({ image }) => boxText(image.box),
    paired_box: ({ paired }) => boxText(paired?.box),
    split: ({ split }) => (hasSplits ? (split ?? "train") : ""),
    fold: ({ fold }) => String(fold ?? ""),
    [HASH_HEADINGS.image]: ({ image }) => contentHash(image) ?? "",
    [HASH_HEADINGS.paired]: ({ paired }) => contentHash(paired) ?? "",
  };
  const filled = Object.entries(own).filter(([, cellOf]) => samples.some(cellOf));
  const others = distinct(samples.flatMap(({ columns = {} }) => Object.keys(columns))).filter(
    (heading) => !Object.values(HASH_HEADINGS).includes(heading),
  );
  // A sheet's own "label" column, when the classes came from elsewhere, must not be read as the label.
  const taken = [...COLUMNS, ...filled.map(([heading]) => heading)].map(headingKey);
  const header = [
    ...filled.map(([heading]) => heading),
    ...others.map((heading) => (taken.includes(headingKey(heading)) ? `original ${heading}` : heading)),
  ];
  const rows = samples.map((sample) => [
    ...filled.map(([, cellOf]) => cellOf(sample)),
    ...others.map((heading) => sample.columns?.[heading] ?? ""),
  ]);
  return stringify([header, ...rows], { escape_formulas: true });
}

/** Reads what `encodeSampleTable` wrote. */
export function decodeSampleTable(bytes: Uint8Array, file: string): SampleRow[] {
  const damaged = (cause?: unknown): InputError =>
    new InputError(`${file} is damaged. Put back the one that lumengrad wrote.`, { cause });
  let cells: Record<string, string | undefined>[];
  try {
    cells = parse(new TextDecoder().decode(bytes), {
      columns: true,
      cast: (text) => text.replace(TEXT_MARK, "") || undefined,
    });
  } catch (cause) {
    throw damaged(cause);
  }
  if (cells.length === 0) throw damaged();
  return cells.map(({ image = "", label, group, split, fold, ...others }) => {
    const hashes = { image: others[HASH_HEADINGS.image], paired: others[HASH_HEADINGS.paired] };
    if (!label || !group || !(hashes.image ?? hashes.paired)) throw damaged();
    const place = { split: SPLITS.find((name) => name === split), fold: fold ? Number(fold) : undefined };
    return { name: image, hashes, label, group, ...place };
  });
}
