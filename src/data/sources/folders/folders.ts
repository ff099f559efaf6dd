// Reads a folder: sets aside what is no sample, finds what each level is, and lists the images by that.
import { InputError, option } from "../../../errors.js";
import { counted, quoted, someOf } from "../../../phrases.js";
import type { ImageReader } from "../../images/prepare.js";
import { nameKey } from "../../labels.js";
import { masksAmong } from "../../masks/stray-masks.js";
import { infers, type ListOptions, needsLabels } from "../../reading.js";
import { IMAGE_KINDS, isArchive, isSheet, isStill, isUnreadablePhoto, MAP_FILE, survey } from "../files.js";
import { emptyListing, type FoundImage, type Listing, merged, passOver } from "../listing.js";
import { patientOf, readByLayout, type Tree } from "./by-layout.js";
import { holdsCpcPairs, readCpcPairs } from "./cpc-paired.js";
import { describeLayout, explainNoClass, explainSeveral } from "./describe.js";
import { verbatimLayout, layoutsFitting } from "./infer.js";
import { type Layout, layoutOption, parseLayout } from "./layout.js";
import { levelsOf } from "./levels.js";
import { holdsSipakmed, readSipakmed } from "./sipakmed.js";

export async function readFolder(
  reader: ImageReader,
  root: string,
  options: ListOptions,
  isMask: (path: string) => boolean,
): Promise<Listing> {
  const contents = await survey(reader.files, root, (file) => mayBeSample(file, options));
  const found = contents.images.filter(({ path }) => !isMask(path));
  const others = contents.others.filter((path) => !isMask(path));
  if (found.length === 0) throw new InputError(explainNoImages(root, others, options));
  // Only a layout tells which of a folder's images are paired ones.
  const takesAll = !!options.unlabelled && options.modalities.includes("image");
  const mayBePublished = !takesAll && !options.layout;
  if (mayBePublished && holdsSipakmed(root, found)) return readSipakmed(root, found);

  const masks = infers(options) ? await masksAmong(reader, found) : new Set<FoundImage>();
  const images = found.filter((image) => !masks.has(image));
  const tree = { root, images, levels: levelsOf(images), masks: [...masks] };
  let listing: Listing;
  if (takesAll) listing = listAll(tree, options);
  else if (mayBePublished && holdsCpcPairs(root, images, options)) listing = readCpcPairs(root, images);
  else listing = await readLevels(reader, tree, others.filter(isSheet), options);
  return merged([listing, setAside(tree.masks, others, options)]);
}

function mayBeSample({ folders, name }: FoundImage, options: ListOptions): boolean {
  if (MAP_FILE.test(name) && infers(options) && needsLabels(options)) return false;
  if (isUnreadablePhoto(name)) return infers(options);
  // A recording that lies beside the class folders is no sample, and no reason to stop.
  return isStill(name) || (options.verbatim !== "stills" && (folders.length > 0 || !needsLabels(options)));
}

function explainNoImages(root: string, others: string[], options: ListOptions): string {
  const archives = others.filter(isArchive);
  if (archives.length > 0)
    return `${root} holds no images, but archives. Give a zip file by its own path, or unpack it: ${someOf(archives)}.`;
  return needsLabels(options)
    ? `${root} holds no ${IMAGE_KINDS} files in class folders. Put each class's images in a folder of its own there.`
    : `${root} holds no ${IMAGE_KINDS} files. Give a folder with some.`;
}

function layoutsOf(tree: Tree, options: ListOptions): Layout[] {
  if (options.layout) return [givenLayout(tree, parseLayout(options.layout)!, options)];
  if (!infers(options)) return [verbatimLayout(tree.levels, needsLabels(options))];
  return layoutsFitting(tree, needsLabels(options));
}

function givenLayout({ root, levels }: Tree, layout: Layout, options: ListOptions): Layout {
  const { roles, paired } = layout;
  const refuse = (fault: string): never => {
    throw new InputError(`${layoutOption(layout)} ${fault}`);
  };
  if (roles.findLastIndex((role) => role !== "any") >= levels.length)
    refuse(
      `names ${counted(roles.length, "level")} of folders, and ${root} has ${levels.length}. Name only those below it.`,
    );
  if (needsLabels(options) && !roles.includes("class"))
    refuse("names no level as the class. Write class for one of them.");
  const names = levels[roles.indexOf("paired")]?.names;
  if (paired !== undefined && !names.some((name) => nameKey(name) === nameKey(paired)))
    refuse(`names no folder of ${root}. That level has ${someOf(names.map(quoted))}.`);
  return layout;
}

async function readLevels(
  { files }: ImageReader,
  tree: Tree,
  sheets: string[],
  options: ListOptions,
): Promise<Listing> {
  const { root, images, levels } = tree;
  const layouts = layoutsOf(tree, options);
  const [layout] = layouts;
  const refusal = (problem: string): Listing => ({
    ...emptyListing(),
    passedOver: images.length,
    problems: [problem],
  });
  if (needsLabels(options) && !layout.roles.includes("class"))
    return refusal(explainNoClass(tree, layout, sheets));
  // Where the classes come from elsewhere, only the pairs can be in doubt.
  if (layouts.length > 1 && (needsLabels(options) || layouts.some(({ paired }) => paired)))
    return refusal(explainSeveral(root, layouts, levels));
  const listing = await readByLayout(files, tree, layout, options);
  if (levels.length > 0) listing.readings.push(describeLayout(root, layout, levels));
  return listing;
}

/** For predicting: every image, wherever it lies, with its patient if a level gives one. */
function listAll(tree: Tree, options: ListOptions): Listing {
  const [layout] = layoutsOf(tree, options);
  const entries = tree.images.map((image) => ({
    sample: { image: { path: image.path }, label: "", group: patientOf(image, layout), origin: image.path },
    problems: [],
  }));
  const patients = tree.levels[layout.roles.indexOf("patient")]?.names;
  const readings = patients
    ? [
        `Read the folders ${someOf(patients.map(quoted))} of ${tree.root} as patients. ${option("layout")} changes that.`,
      ]
    : [];
  return { ...emptyListing(), entries, readings };
}

function setAside(masks: FoundImage[], others: string[], options: ListOptions): Listing {
  const listing = emptyListing();
  const advice =
    options.masks === undefined ? ` To cut out the lesions that they mark, use ${option("masks")}.` : "";
  passOver(
    listing,
    masks.map(({ path }) => path),
    "mask",
    "among the images",
    advice,
  );
  if (others.length > 0) {
    const hasSheet = needsLabels(options) && others.some((path) => /\.(csv|tsv|xlsx)$/i.test(path));
    listing.warnings.push(
      `Passed over ${counted(others.length, "file")} besides the images: ${someOf(others)}.` +
        (hasSheet ? " The classes are the folders' names; to use a manifest, give its path instead." : ""),
    );
  }
  return listing;
}
