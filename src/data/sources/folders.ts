import { InputError, option } from "../../errors.js";
import { type ListOptions, needsLabels } from "../reading.js";
import { groupBy } from "../../collections.js";
import { holdsCpcPairs, readCpcPairs } from "./cpc-paired.js";
import type { Sample } from "../dataset.js";
import { type Files, IMAGE_KINDS, inFolder, isImageFile, isStill, splitPath, walk } from "./files.js";
import { nameKey, tidy } from "../labels.js";
import { emptyListing, type FoundImage, type Listing, splitNamed } from "./listing.js";
import { counted, someOf } from "../../phrases.js";

/** Mendeley LBC's `HSIL_2 (10).jpg` and `NL_10_ (5).jpg`: a numbered slide, then the picture's number. */
const SLIDE_NAME = /^([^(]*\d)[_ ]*\(\d+\)/;

/** Lists a folder of images by whichever known layout it has. */
export async function readFolder(
  files: Files,
  root: string,
  options: ListOptions,
  isMask: (path: string) => boolean,
): Promise<Listing> {
  const images: FoundImage[] = [];
  const others: string[] = [];
  for (const route of await walk(files, root)) {
    const path = inFolder(root, ...route);
    if (isMask(path)) continue;
    // A recording that lies beside the class folders is no sample, and no reason to stop.
    const mayBeSeries = !options.stillsOnly && (route.length > 1 || !needsLabels(options));
    if (mayBeSeries ? await isImageFile(files, path) : isStill(path))
      images.push({
        path,
        folders: [splitPath(root)[1], ...route.slice(0, -1)],
        name: route[route.length - 1],
      });
    else others.push(path);
  }
  if (images.length === 0) {
    throw new InputError(
      `${root} holds no ${IMAGE_KINDS} files in class folders. Put each class's images in a folder of its own there.`,
    );
  }
  if (images.some(sipakmedClass)) return readSipakmed(root, images);

  const listing = holdsCpcPairs(images)
    ? readCpcPairs(root, images)
    : readClassFolders(root, images, options);
  if (others.length > 0) {
    const hasSheet = others.some((path) => /\.(csv|tsv|xlsx)$/i.test(path));
    listing.warnings.push(
      `Passed over ${counted(others.length, "file")} besides the images: ${someOf(others)}.` +
        (hasSheet ? " The classes are the folders' names; to use a manifest, give its path instead." : ""),
    );
  }
  return listing;
}

/** `<class>/…/*.jpg`, alone or under `train/`, `val/` and `test/`. */
function readClassFolders(root: string, images: FoundImage[], options: ListOptions): Listing {
  const classFolders = needsLabels(options) ? 1 : 0;
  const splitDepth = depthOfSplitFolders(images, classFolders);
  const classDepth = (splitDepth ?? 0) + 1;
  const namesSlides =
    !options.groupFrom && images.filter(({ name }) => SLIDE_NAME.test(name)).length > images.length / 2;
  const listing = emptyListing();
  const strays: string[] = [];
  for (const { path, folders, name } of images) {
    const split = splitDepth === undefined ? undefined : splitNamed(folders[splitDepth]);
    if (folders.length < classDepth + classFolders || (splitDepth !== undefined && !split)) {
      strays.push(path);
      continue;
    }
    const group = namesSlides ? nameKey(SLIDE_NAME.exec(name)?.[1] ?? "") : "";
    const sample: Sample = { image: { path }, label: tidy(folders[classDepth] ?? ""), group, origin: path };
    listing.entries.push({ sample: split ? { ...sample, split } : sample, problems: [] });
  }

  listing.passedOver = strays.length;
  const place = splitDepth === undefined ? "a class's folder" : "a class's folder under train, val or test";
  for (const paths of groupBy(strays, (path) => splitPath(path)[0]).values()) {
    listing.problems.push(`${someOf(paths)}: not in ${place}. Move each into one, or out of ${root}.`);
  }
  const ungrouped = listing.entries.filter(({ sample }) => sample.group === "").length;
  if (namesSlides)
    listing.warnings.push(`${root}: each file's name, up to its "(", is taken as its slide and group.`);
  if (ungrouped > 0 && !options.groupFrom) {
    listing.warnings.push(
      `${root} gives no group for ${counted(ungrouped, "image")}, so one patient's images may fall on both sides of a split. ` +
        `A manifest with a group column prevents that, and so does ${option("groupFrom")} if the names hold the patient.`,
    );
  }
  return listing;
}

/** Looks through the lone folders that unpacking an archive puts around the data. */
function depthOfSplitFolders(images: FoundImage[], classFolders: number): number | undefined {
  for (let depth = 1; depth <= images[0].folders.length; depth++) {
    if (images.some(({ folders }) => splitNamed(folders[depth]) && folders.length > depth + classFolders))
      return depth;
    if (images.some(({ folders }) => folders[depth] !== images[0].folders[depth])) break;
  }
  return undefined;
}

/** The class of a cell at `im_<Class>/CROPPED/001_01.bmp`. */
function sipakmedClass({ folders }: FoundImage): string | undefined {
  return /^im_(.+)\/cropped$/i.exec(folders.slice(-2).join("/"))?.[1];
}

function readSipakmed(root: string, images: FoundImage[]): Listing {
  const listing = emptyListing();
  const uncropped: string[] = [];
  for (const image of images) {
    const { path, name } = image;
    const label = tidy(sipakmedClass(image) ?? "");
    const group = `${label}-${name.split(/[_.]/)[0]}`;
    if (label === "") uncropped.push(path);
    else listing.entries.push({ sample: { image: { path }, label, group, origin: path }, problems: [] });
  }
  listing.passedOver = uncropped.length;
  if (uncropped.length > 0) {
    listing.warnings.push(
      `${root} is read as SIPaKMeD, which uses only the cells in CROPPED. ` +
        `Passed over ${counted(uncropped.length, "other image")}: ${someOf(uncropped)}.`,
    );
  }
  return listing;
}
