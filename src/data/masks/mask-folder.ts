import { groupBy } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { nameKey } from "../labels.js";
import { type Files, imagesIn, splitPath, stemOf } from "../sources/files.js";

/** What data sets add to an image's name to name its mask, or one of several: `_mask`, `_mask_1`, `-gt`. */
const MASK_SUFFIX = /[ _.-](mask|segmentation|seg|gt|label)([ _-]?\d+)?$/i;

function stemAt(path: string): string {
  return nameKey(stemOf(splitPath(path)[1]));
}

/** The masks below a folder, by the images that they are named after. */
export class MaskFolder {
  private readonly byImage: Map<string, string[]>;

  private constructor(
    private readonly files: Files,
    readonly path: string,
    masks: string[],
  ) {
    this.byImage = groupBy(masks, (mask) => stemAt(mask).replace(MASK_SUFFIX, ""));
  }

  static async open(files: Files, path: string): Promise<MaskFolder> {
    if ((await files.kind(path)) === "folder")
      return new MaskFolder(files, path, await imagesIn(files, path));
    throw new InputError(`${option("masks", path)} is not a folder. Check the path.`);
  }

  /** Whether a file that was found among the images of `folder` is really a mask. */
  isMask(path: string, folder: string): boolean {
    if (!this.isWithin(path, this.path)) return false;
    return this.isWithin(folder, this.path) ? MASK_SUFFIX.test(stemAt(path)) : true;
  }

  /** Where several folders have one of this name, those whose folders' names are most like the image's. */
  masksOf(image: string): string[] {
    const route = this.routeOf(image);
    const stem = stemAt(image);
    const named = [...new Set([stem, stem.replace(MASK_SUFFIX, "")])].flatMap(
      (key) => this.byImage.get(key) ?? [],
    );
    const masks = named.filter(
      (mask) => this.routeOf(mask).join("/") !== route.join("/") && stemAt(mask).startsWith(stem),
    );
    const folders = new Set(route.slice(0, -1).map(nameKey));
    const likeness = (mask: string): number =>
      this.routeOf(mask).filter((name) => folders.has(nameKey(name))).length;
    const best = Math.max(...masks.map(likeness));
    return masks.filter((mask) => likeness(mask) === best);
  }

  private routeOf(path: string): string[] {
    return this.files.resolve(path).split(/[\\/]/).filter(Boolean);
  }

  private isWithin(path: string, folder: string): boolean {
    const route = this.routeOf(path);
    return this.routeOf(folder).every((name, at) => name === route[at]);
  }
}
