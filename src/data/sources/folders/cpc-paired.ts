import { distinct, groupBy } from "../../../collections.js";
import { counted, someOf } from "../../../phrases.js";
import type { Modality, Sample } from "../../dataset.js";
import { byCodePoint, nameKey, tidy } from "../../labels.js";
import { infers, type ListOptions } from "../../reading.js";
import { emptyListing, type FoundImage, type Listing, routeFrom, splitNamed } from "../listing.js";
import { isPatient } from "./names.js";

/** `{White_light,NBI}/<class>`, with or without a folder such as `train_fold_0` or `val` between. */
const LAYOUT = /(?:^|\/)(white[_ -]?light|nbi)\/(?:(train|val|test)(?:_fold_?(\d+))?\/)?([^/]+)$/i;

interface Frame {
  path: string;
  modality: Modality;
  /** The number of the authors' fold that this copy belongs to, and its side of that fold. */
  fold?: string;
  split?: Sample["split"];
  label: string;
  /** The file's name without its extension. */
  stem: string;
}

function asFrame(root: string, image: FoundImage): Frame | undefined {
  const { path, name } = image;
  const match = LAYOUT.exec(routeFrom(root, image).join("/"));
  if (!match) return undefined;
  const [, light, side, number, label] = match;
  return {
    path,
    modality: nameKey(light) === "nbi" ? "paired" : "image",
    fold: number,
    split: splitNamed(side),
    label: tidy(label),
    stem: tidy(name.replace(/\.[^.]+$/, "")),
  };
}

export function holdsCpcPairs(root: string, images: FoundImage[], options: ListOptions): boolean {
  return images.some((image) => {
    const frame = asFrame(root, image);
    return frame?.modality === "image" && !(infers(options) && isPatient(frame.label));
  });
}

/** Joins white-light and narrow-band frames by class and file name. */
export function readCpcPairs(root: string, images: FoundImage[]): Listing {
  const listing = emptyListing();
  const frames = images.flatMap((image) => asFrame(root, image) ?? []);
  frames.sort((a, b) => byCodePoint(a.modality, b.modality));
  const folds = distinct(frames.map((frame) => frame.fold));
  const unpaired: string[] = [];
  const orphans: string[] = [];
  let copies = 0;

  for (const namesakes of groupBy(frames, identityOf).values()) {
    const [white, narrow] = (["image", "paired"] as const).map((wanted) =>
      namesakes.filter(({ modality }) => modality === wanted),
    );
    if (white.length === 0) {
      orphans.push(...narrow.map(({ path }) => path));
      continue;
    }
    const [{ path, label, stem, split }] = white;
    const sample: Sample = { image: { path }, label, group: stem.split("-")[0], origin: path };
    if (narrow.length > 0) sample.paired = { path: narrow[0].path };
    else unpaired.push(path);
    if (split && folds.length === 1) sample.split = split;
    listing.entries.push({ sample, problems: clashes(namesakes) });
    copies += white.length - 1;
  }

  const strays = images.filter((image) => !asFrame(root, image)).map(({ path }) => path);
  listing.passedOver = copies + orphans.length + strays.length;
  listing.readings.push(
    `Read ${root} as CPC-Paired: pairs share a class and a name, and a group is the text before "-".`,
  );
  const { warnings } = listing;
  if (folds.length > 1) {
    warnings.push(
      `${root} holds several folds of the same frames. Each frame is read once, and the folds are not kept.`,
    );
  }
  if (unpaired.length > 0) {
    warnings.push(
      `No NBI file has the class and name of ${counted(unpaired.length, "image")}, used without a pair: ${someOf(unpaired)}.`,
    );
  }
  if (orphans.length > 0) {
    warnings.push(
      `Passed over ${counted(orphans.length, "NBI image")} with no white-light file of the same class and name: ${someOf(orphans)}.`,
    );
  }
  if (strays.length > 0) {
    warnings.push(
      `Passed over ${counted(strays.length, "image")} outside the class folders of White_light and NBI: ${someOf(strays)}.`,
    );
  }
  return listing;
}

/** Folds deal the same frames out anew, while plain train and val folders hold different ones. */
function identityOf(frame: Frame): string {
  return nameKey(`${frame.fold === undefined ? frame.split : "folded"}/${frame.label}/${frame.stem}`);
}

/** A frame appears once in each fold. Twice in one, there is no telling which file to pair. */
function clashes(namesakes: Frame[]): string[] {
  return [...groupBy(namesakes, (frame) => `${frame.modality} ${frame.fold}`).values()]
    .filter((same) => same.length > 1)
    .map(
      (same) =>
        `${same.map(({ path }) => path).join(" and ")} have one class and name, so they cannot be paired. Rename or remove one.`,
    );
}
