// Finds the masks that lie among a folder's images, by their names, their namesakes and their pixels.
import { groupBy } from "../../collections.js";
import { InputError } from "../../errors.js";
import type { Picture } from "../dataset.js";
import { type ImageReader, readPicture } from "../images/prepare.js";
import { wordsOf } from "../labels.js";
import { isStill, stemOf } from "../sources/files.js";
import type { FoundImage } from "../sources/listing.js";

const MASK_WORD = /\b(masks?|segmentations?|ground ?truths?|annotations?)\b/;
/** These may also be classes: a blood film has "seg" beside "band". */
const DOUBTFUL_WORD = /\b(segs?|gts?|labels?|annos?|rois?)\b/;
const NAMING_WORDS = new RegExp(`${MASK_WORD.source}|${DOUBTFUL_WORD.source}|\\b(images?|imgs?)\\b`, "g");

/** So many of a set are decoded. */
const LOOKED_AT = 5;
/**
 * A set that no name gives away must be this share of the images. Most images have a mask, which tells a folder of
 * masks from one dark class among several.
 */
const LEAST_SHARES = { addition: 0.05, other: 0.4 };

/** Images that have one folder's name in common, or one addition to other images' names. */
interface Suspects {
  /** The words that they share, without numbers. */
  words: string;
  /** Whether those are added to another's name, as in `12_gt.png` beside `12.png`, or `train_gt` beside `train`. */
  isAddition: boolean;
  members: FoundImage[];
}

export async function masksAmong(reader: ImageReader, images: FoundImage[]): Promise<Set<FoundImage>> {
  const stills = images.filter(({ name }) => isStill(name));
  const originals = groupBy(
    images.filter(({ folders, name }) => !MASK_WORD.test(lettersOf(`${folders.at(-1)} ${name}`))),
    ({ name }) => identityOf(stemOf(name)),
  );
  const masks = new Set<FoundImage>();
  for (const suspects of [...byFolder(stills), ...byFileName(stills, images)]) {
    const { words, isAddition } = suspects;
    const members = suspects.members.filter((image) => !masks.has(image));
    const isNamed = MASK_WORD.test(words) || DOUBTFUL_WORD.test(words);
    if (members.length === 0 || members.length + masks.size === images.length) continue;
    if (!isNamed && members.length < LEAST_SHARES[isAddition ? "addition" : "other"] * images.length)
      continue;

    const inSet = new Set(members);
    const originalOf = ({ name }: FoundImage): FoundImage | undefined =>
      partsOf(identityOf(stemOf(name)))
        .map(({ kept }) => originals.get(kept)?.find((image) => !inSet.has(image) && !masks.has(image)))
        .find(Boolean);
    const partners = spread(members, 50).map(originalOf);
    const namesakes = partners.filter((image) => image !== undefined);
    const hasNamesakes = namesakes.length >= 0.8 * partners.length;
    const areMasks =
      (hasNamesakes && (isAddition ? isNamed : MASK_WORD.test(words) && identityOf(words) === "")) ||
      ((isNamed || hasNamesakes) &&
        (await arePainted(reader, members)) &&
        (isNamed || !(await arePainted(reader, namesakes))));
    if (areMasks) for (const image of members) masks.add(image);
  }
  return masks;
}

function lettersOf(name: string): string {
  return wordsOf(name.replace(/\d/g, " ")).join(" ");
}

/** What an image's name shares with its mask's: `12` for `img_12` and `mask_12`. */
function identityOf(stem: string): string {
  return wordsOf(wordsOf(stem).join(" ").replace(NAMING_WORDS, "")).join(" ");
}

/** A name whole, and then with ever more words dropped from its end or its start. */
function partsOf(name: string): { kept: string; dropped: string }[] {
  const words = wordsOf(name);
  const parts = [{ kept: words.join(" "), dropped: "" }];
  for (let count = 1; count < words.length && count <= 3; count++) {
    parts.push({ kept: words.slice(0, -count).join(" "), dropped: words.slice(-count).join(" ") });
    parts.push({ kept: words.slice(count).join(" "), dropped: words.slice(0, count).join(" ") });
  }
  return parts;
}

function byFolder(images: FoundImage[]): Suspects[] {
  const sets = new Map<string, FoundImage[][]>();
  for (const inOne of groupBy(images, ({ folders }) => folders.join("/")).values()) {
    for (const words of new Set(inOne[0].folders.map(lettersOf))) {
      if (!sets.has(words)) sets.set(words, []);
      sets.get(words)!.push(inOne);
    }
  }
  return Array.from(sets, ([words, folders]) => ({
    words,
    isAddition: words.includes(" ") && sets.has(identityOf(words)),
    members: folders.flat(),
  }));
}

function byFileName(stills: FoundImage[], all: FoundImage[]): Suspects[] {
  const stems = new Set(all.map(({ name }) => wordsOf(stemOf(name)).join(" ")));
  const tagOf = ({ name }: FoundImage): string => {
    const stem = stemOf(name);
    const added = partsOf(stem).find(
      ({ kept, dropped }) =>
        stems.has(kept) && lettersOf(dropped) !== "" && wordsOf(stem).join(" ").startsWith(kept),
    );
    const word = MASK_WORD.exec(lettersOf(stem)) ?? DOUBTFUL_WORD.exec(lettersOf(stem));
    return added ? `+${lettersOf(added.dropped)}` : (word?.[0] ?? lettersOf(stem));
  };
  return Array.from(groupBy(stills, tagOf), ([words, members]) => ({
    words,
    isAddition: words.startsWith("+"),
    members,
  }));
}

function spread<Item>(items: Item[], count: number): Item[] {
  return items.filter((_, at) => at % Math.ceil(items.length / count) === 0);
}

/** Whether some of these, taken evenly, are all flat colours on black. A mask may be blank, but not every one. */
async function arePainted(reader: ImageReader, images: FoundImage[]): Promise<boolean> {
  let marked = false;
  for (const { path } of spread(images, LOOKED_AT)) {
    const picture = await readPicture(reader, { path, frame: 1, bitDepth: "auto" }).catch(
      (error: unknown) => {
        if (!(error instanceof InputError)) throw error;
      },
    );
    const look = picture ? lookOf(picture) : "photograph";
    if (look === "photograph") return false;
    marked ||= look === "painted";
  }
  return marked;
}

function lookOf({ pixels }: Picture): "blank" | "painted" | "photograph" {
  const step = 4 * Math.ceil(pixels.length / 4 / 65_537);
  const colours = new Set<number>();
  let [count, dark, saturated] = [0, 0, 0];
  for (let at = 0; at < pixels.length; at += step, count++) {
    const levels = [pixels[at], pixels[at + 1], pixels[at + 2]];
    colours.add((levels[0] << 16) | (levels[1] << 8) | levels[2]);
    dark += Number(levels.every((level) => level < 32));
    saturated += Number(levels.every((level) => level < 32 || level > 223));
  }
  if (colours.size === 1) return colours.has(0) ? "blank" : "photograph";
  // JPEG blurs a mask's few colours into many, which stay near full black, white, red and so on.
  const isPainted =
    colours.size <= 16 ? colours.has(0) : saturated > 0.95 * count && dark > 0 && dark < saturated;
  return isPainted ? "painted" : "photograph";
}
