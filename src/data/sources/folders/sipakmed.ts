import { counted, someOf } from "../../../phrases.js";
import { tidy } from "../../labels.js";
import { emptyListing, type FoundImage, type Listing, routeFrom } from "../listing.js";

/** The class of a cell at `im_<Class>/CROPPED/001_01.bmp`. */
function classOf(root: string, image: FoundImage): string {
  return tidy(/^im_(.+)\/cropped$/i.exec(routeFrom(root, image).slice(-2).join("/"))?.[1] ?? "");
}

export function holdsSipakmed(root: string, images: FoundImage[]): boolean {
  return images.some((image) => classOf(root, image));
}

export function readSipakmed(root: string, images: FoundImage[]): Listing {
  const listing = emptyListing();
  const uncropped: string[] = [];
  for (const image of images) {
    const { path, name } = image;
    const label = classOf(root, image);
    const group = `${label}-${name.split(/[_.]/)[0]}`;
    if (label === "") uncropped.push(path);
    else listing.entries.push({ sample: { image: { path }, label, group, origin: path }, problems: [] });
  }
  listing.readings.push(
    `Read ${root} as SIPaKMeD: the classes are the im_ folders, and a group is one field's cells.`,
  );
  listing.passedOver = uncropped.length;
  if (uncropped.length > 0) {
    listing.warnings.push(
      `${root} is read as SIPaKMeD, which uses only the cells in CROPPED. ` +
        `Passed over ${counted(uncropped.length, "other image")}: ${someOf(uncropped)}.`,
    );
  }
  return listing;
}
