// What each split of a run held, by hash, so that a model is never scored unawares on what it learnt from.
import { z } from "zod";
import { distinct, groupBy } from "../collections.js";
import type { ImageSource, Sample } from "../data/dataset.js";
import { boxText } from "../data/images/boxes.js";
import { digestOf } from "../data/images/prepare.js";
import { nameKey } from "../data/labels.js";
import type { Splits } from "../data/splits/splits.js";
import { counted } from "../phrases.js";

const HASH_DIGITS = 16;
const SPLIT_NAMES = ["train", "validation", "test"] as const;

/** Each is a sorted list of hashes with spaces between, which keeps it to one line of a file. */
const splitSchema = z.object({ samples: z.string(), images: z.string(), groups: z.string() });
const splitsSchema = z.object({ train: splitSchema, validation: splitSchema, test: splitSchema });

/** A run's splits, and then those of each run that its starting weights came through. */
export const lineageSchema = z.array(splitsSchema);

export type HashedSplits = z.infer<typeof splitsSchema>;
export type Lineage = HashedSplits[];

/** How a model met a sample: by its very file, or else by the name of its group. */
export type Contact = "image" | "group" | undefined;

/** Of the samples scored, how many a model trained on, and how many more chose its epoch and its threshold. */
export type Leaks = Record<"train" | "validation", { images: number; byGroup: number }>;

export async function hashSplits(splits: Splits): Promise<HashedSplits> {
  const list = (hashes: string[]): string => hashes.sort().join(" ");
  const hash = async (samples: Sample[]): Promise<HashedSplits["train"]> => ({
    samples: list(await sampleHashes(samples)),
    images: list(distinct(samples.flatMap(imageHashes))),
    groups: list(distinct(await groupHashes(samples))),
  });
  return {
    train: await hash(splits.train),
    validation: await hash(splits.validation),
    test: await hash(splits.test),
  };
}

/** Of the images, boxes, label and group. Neither a sample's path nor its row changes it. */
export function sampleHashes(samples: Sample[]): Promise<string[]> {
  const contentOf = (source?: ImageSource): unknown =>
    source && [source.digest, source.frame, boxText(source.box)];
  return Promise.all(
    samples.map(({ image, paired, label, group }) =>
      hashOf(JSON.stringify([contentOf(image), contentOf(paired), label, group])),
    ),
  );
}

/** The samples in the order of these hashes, if they are the very samples that were hashed. */
export async function samplesByHash(samples: Sample[], hashes: string[]): Promise<Sample[] | undefined> {
  if (samples.length !== hashes.length) return undefined;
  const own = await sampleHashes(samples);
  const unclaimed = groupBy(samples.keys(), (at) => own[at]);
  const found = hashes.flatMap((hash) => unclaimed.get(hash)?.shift() ?? []);
  return found.length === hashes.length ? found.map((at) => samples[at]) : undefined;
}

/** A run's splits, if these are its samples in any order. Each keeps the order that they are given in. */
export async function splitsByHash(samples: Sample[], hashed: HashedSplits): Promise<Splits | undefined> {
  const lists = SPLIT_NAMES.map((name) => hashesIn(hashed[name].samples));
  const ordered = await samplesByHash(samples, lists.flat());
  if (!ordered) return undefined;
  const [train, validation, test] = lists
    .map(({ length }) => new Set(ordered.splice(0, length)))
    .map((members) => samples.filter((sample) => members.has(sample)));
  return { train, validation, test };
}

/** For each sample, whether that split of any run of the lineage held it. */
export async function contactsWith(
  lineage: Lineage,
  split: keyof Leaks,
  samples: Sample[],
): Promise<Contact[]> {
  const [images, groups] = (["images", "groups"] as const).map(
    (kind) => new Set(lineage.flatMap((run) => hashesIn(run[split][kind]))),
  );
  return (await groupHashes(samples)).map((group, at) => {
    if (imageHashes(samples[at]).some((hash) => images.has(hash))) return "image";
    return groups.has(group) ? "group" : undefined;
  });
}

export async function findLeaks(lineage: Lineage, samples: Sample[]): Promise<Leaks> {
  const tally = (contacts: Contact[]): Leaks["train"] => ({
    images: contacts.filter((contact) => contact === "image").length,
    byGroup: contacts.filter((contact) => contact === "group").length,
  });
  const trained = await contactsWith(lineage, "train", samples);
  const rest = samples.filter((_, at) => !trained[at]);
  return { train: tally(trained), validation: tally(await contactsWith(lineage, "validation", rest)) };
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

function imageHashes({ image, paired }: Sample): string[] {
  return [image, paired].flatMap((source) => source?.digest?.slice(0, HASH_DIGITS) ?? []);
}

function groupHashes(samples: Sample[]): Promise<string[]> {
  return Promise.all(samples.map(({ group }) => hashOf(nameKey(group))));
}

async function hashOf(text: string): Promise<string> {
  return (await digestOf(new TextEncoder().encode(text))).slice(0, HASH_DIGITS);
}

function hashesIn(list: string): string[] {
  return list.split(" ").filter(Boolean);
}
