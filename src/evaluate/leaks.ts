// What a model has seen, so that it is never scored unawares on what it learnt from.
import { distinct } from "../collections.js";
import { digestOf } from "../data/images/prepare.js";
import { nameKey } from "../data/labels.js";
import { HASH_DIGITS, type SampleRow } from "../data/sample-table.js";
import { counted } from "../phrases.js";

/** The files and groups that a model trained on, and those that chose its epoch, all as hashes that name no one. */
export type Exposure = Record<"train" | "validation", { files: string[]; groups: string[] }>;

/** How a model met a sample: by its very file, or else by the name of its group. */
export type Contact = "image" | "group" | undefined;

/** Of the samples scored, how many a model trained on, and how many more chose its epoch and its threshold. */
export type Leaks = Record<"train" | "validation", { images: number; byGroup: number }>;

export async function exposureOf(rows: SampleRow[]): Promise<Exposure> {
  const seenIn = async (part: keyof Exposure): Promise<Exposure["train"]> => {
    const own = rows.filter(({ split }) => split === part);
    return { files: own.flatMap(fileHashes), groups: await groupHashes(own) };
  };
  return joinExposures([{ train: await seenIn("train"), validation: await seenIn("validation") }]);
}

export function joinExposures(exposures: Exposure[]): Exposure {
  const [train, validation] = (["train", "validation"] as const).map((part) => ({
    files: distinct(exposures.flatMap((each) => each[part].files)).sort(),
    groups: distinct(exposures.flatMap((each) => each[part].groups)).sort(),
  }));
  return { train, validation };
}

export function hasSeenAny({ train }: Exposure): boolean {
  return train.files.length > 0;
}

/** For each sample, whether it was among those seen. */
export async function contactsWith(seen: Exposure["train"], rows: SampleRow[]): Promise<Contact[]> {
  const [files, groups] = [new Set(seen.files), new Set(seen.groups)];
  return (await groupHashes(rows)).map((group, at) => {
    if (fileHashes(rows[at]).some((hash) => files.has(hash))) return "image";
    return groups.has(group) ? "group" : undefined;
  });
}

export async function findLeaks({ train, validation }: Exposure, rows: SampleRow[]): Promise<Leaks> {
  const tally = (contacts: Contact[]): Leaks["train"] => ({
    images: contacts.filter((contact) => contact === "image").length,
    byGroup: contacts.filter((contact) => contact === "group").length,
  });
  const trained = await contactsWith(train, rows);
  const rest = rows.filter((_, at) => !trained[at]);
  return { train: tally(trained), validation: tally(await contactsWith(validation, rest)) };
}

/** Sentences that name no file or group. `scored` is what the samples are, such as `test image`. */
export function leakWarnings(leaks: Leaks, total: number, scored: string = "image"): string[] {
  const uses = { train: "trained", validation: "served to validate" };
  return (["train", "validation"] as const).flatMap((split) => {
    const { images, byGroup } = leaks[split];
    const among = (count: number): string => `${count} of the ${counted(total, scored)}`;
    const use = `${uses[split]} this model or one that it started from`;
    return [
      ...(images > 0 ? [`Leak: ${among(images)} ${use}, so the scores flatter it.`] : []),
      ...(byGroup > 0
        ? [
            `Possible leak: for ${among(byGroup)}, other images under the same group name ${use}. ` +
              "If those are the same patients, the scores flatter it.",
          ]
        : []),
    ];
  });
}

/** Another frame or box of a file that a model has seen is a leak too. */
function fileHashes({ hashes }: SampleRow): string[] {
  return Object.values(hashes).flatMap((hash) => hash?.slice(0, HASH_DIGITS) ?? []);
}

function groupHashes(rows: SampleRow[]): Promise<string[]> {
  return Promise.all(rows.map(({ group }) => shortHash(nameKey(group))));
}

export async function shortHash(text: string): Promise<string> {
  return (await digestOf(new TextEncoder().encode(text))).slice(0, HASH_DIGITS);
}
