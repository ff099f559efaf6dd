// Turns a folder's images into samples, once it is known what each level is.
import { distinct, groupBy } from "../../../collections.js";
import { counted, quoted, someOf } from "../../../phrases.js";
import type { Sample } from "../../dataset.js";
import { digestOf } from "../../images/prepare.js";
import { nameKey, tidy } from "../../labels.js";
import { infers, type ListOptions, needsLabels } from "../../reading.js";
import { type Files, splitPath } from "../files.js";
import { emptyListing, type Entry, type FoundImage, type Listing, passOver } from "../listing.js";
import type { Layout } from "./layout.js";
import type { Level } from "./levels.js";
import { isFold, splitIn } from "./names.js";

/** Mendeley LBC's `HSIL_2 (10).jpg` and `NL_10_ (5).jpg`: a numbered slide, then the picture's number. */
const SLIDE_NAME = /^([^(]*\d)[_ ]*\(\d+\)/;

export interface Tree {
  root: string;
  images: FoundImage[];
  levels: Level[];
  /** Those that lay among the images, and are in no level. */
  masks: FoundImage[];
}

interface Placed extends Entry {
  image: FoundImage;
}

export async function readByLayout(
  files: Files,
  tree: Tree,
  layout: Layout,
  options: ListOptions,
): Promise<Listing> {
  const listing = emptyListing();
  let placed = place(tree, layout, options, listing);
  if (layout.paired !== undefined)
    placed = joinPairs(placed, tree.levels[layout.roles.indexOf("paired")], layout.paired, listing);
  const folds = tree.levels[layout.roles.indexOf("fold")] as Level | undefined;
  if (folds) placed = await mergeFolds(files, placed, folds, listing);
  // Patients that were only guessed from the tree are one sign among others.
  const isGuess = infers(options) && !options.layout;
  listing.entries = placed.map(({ sample, problems }) => ({
    sample,
    problems,
    ...(isGuess && { patientFolder: sample.group }),
  }));
  if (!infers(options)) groupBySlide(tree, placed);
  return listing;
}

export function patientOf({ folders }: FoundImage, { roles }: Layout): string {
  return tidy(folders[roles.indexOf("patient")] ?? "");
}

/** Gives each image the class, the patient and the split that its folders say. */
function place(
  { root, images, levels }: Tree,
  layout: Layout,
  options: ListOptions,
  listing: Listing,
): Placed[] {
  const { roles } = layout;
  const classDepth = roles.indexOf("class");
  const branches = new Set(
    images.flatMap(({ folders }) => folders.map((_, depth) => folders.slice(0, depth).join("/"))),
  );
  // Nested classes may end at different depths. Only the user's word makes the shallower ones classes too.
  const endsEarly = (folders: string[]): boolean =>
    !!options.layout && roles[folders.length - 1] === "any" && !branches.has(folders.join("/"));
  const placed: Placed[] = [];
  const strays: string[] = [];
  for (const image of images) {
    const { path, folders } = image;
    const label = tidy(folders[classDepth] ?? (classDepth > 0 && endsEarly(folders) ? folders.at(-1)! : ""));
    const parts = levels
      .filter(({ depth }) => ["split", "fold"].includes(roles[depth]))
      .map(({ depth }) => splitIn(folders[depth]));
    const split = parts.find((part) => part && part !== "train") ?? parts.find(Boolean);
    if ((label === "" && needsLabels(options)) || (!split && roles.includes("split"))) strays.push(path);
    else {
      const sample: Sample = { image: { path }, label, group: patientOf(image, layout), origin: path };
      const site = folders.filter((_, depth) => depth < classDepth && roles[depth] === "any").join("/");
      if (site) sample.site = site;
      placed.push({ image, sample: split ? { ...sample, split } : sample, problems: [] });
    }
  }
  listing.passedOver += strays.length;
  const where = roles.includes("split") ? "a class's folder under train, val or test" : "a class's folder";
  for (const paths of groupBy(strays, (path) => splitPath(path)[0]).values())
    listing.problems.push(`${someOf(paths)}: not in ${where}. Move each into one, or out of ${root}.`);
  return placed;
}

function joinPairs(placed: Placed[], level: Level, pairedName: string, listing: Listing): Placed[] {
  const isPaired = ({ image }: Placed): boolean =>
    nameKey(image.folders[level.depth] ?? "") === nameKey(pairedName);
  const caseOf = ({ image }: Placed): string =>
    image.folders.length > level.depth ? level.caseOf(image) : image.path;
  const pathsOf = (some: Placed[]): string[] => some.map(({ image }) => image.path);
  const [alone, orphans]: string[][] = [[], []];
  for (const namesakes of groupBy(placed, caseOf).values()) {
    const [ordinary, paired] = [namesakes.filter((each) => !isPaired(each)), namesakes.filter(isPaired)];
    if (ordinary.length === 0) orphans.push(...pathsOf(paired));
    else if (paired.length === 0) alone.push(...pathsOf(ordinary));
    else if (namesakes.length === 2) ordinary[0].sample.paired = paired[0].sample.image;
    else {
      const clash = `${someOf(pathsOf(namesakes))} have one name, so they cannot be paired. Keep one of each modality.`;
      for (const { problems } of ordinary) problems.push(clash);
    }
  }
  if (alone.length > 0) {
    listing.warnings.push(
      `No file in ${quoted(pairedName)} has the name of ${counted(alone.length, "image")}, used without a pair: ${someOf(alone)}.`,
    );
  }
  passOver(listing, orphans, "paired image", "with no ordinary one of the same name");
  return placed.filter((each) => !isPaired(each));
}

/** Folds may each hold their own images, or deal the same ones out anew. Of several, no split is kept. */
async function mergeFolds(
  files: Files,
  placed: Placed[],
  { names, depth }: Level,
  listing: Listing,
): Promise<Placed[]> {
  if (distinct(names.filter(isFold).map((name) => name.replace(/\D/g, "") || name)).length < 2) return placed;
  const folded = placed.filter(({ image }) => isFold(image.folders[depth] ?? ""));
  for (const { sample } of folded) delete sample.split;
  const copies = new Set<Placed>();
  for (const namesakes of groupBy(folded, ({ sample, image }) => `${sample.label}/${image.name}`).values()) {
    const digests = new Set<string>();
    for (const each of namesakes.length > 1 ? namesakes : []) {
      // A file that cannot be read is reported when it is decoded.
      const digest = await files.read(each.image.path).then(digestOf, () => each.image.path);
      if (digests.has(digest)) copies.add(each);
      digests.add(digest);
    }
  }
  passOver(
    listing,
    Array.from(copies, ({ image }) => image.path),
    "image",
    "that an earlier fold also has",
  );
  return placed.filter((each) => !copies.has(each));
}

/** The one rule for names that holds where nothing is inferred: a slide before a number in brackets. */
function groupBySlide({ images }: Tree, placed: Placed[]): void {
  if (images.filter(({ name }) => SLIDE_NAME.test(name)).length <= images.length / 2) return;
  for (const { sample, image } of placed) sample.group ||= nameKey(SLIDE_NAME.exec(image.name)?.[1] ?? "");
}
