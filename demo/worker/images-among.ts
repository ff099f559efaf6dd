import { groupBy } from "../../src/collections.js";
import { survey } from "../../src/data/sources/files.js";
import { type PickedFile, PickedFiles } from "./picked-files.js";

/**
 * The files that were given one by one, and the images in the given folders, in the command line's order. `others`
 * are the paths of the folders' other files.
 */
export async function imagesAmong(picked: PickedFile[]): Promise<{ images: PickedFile[]; others: string[] }> {
  const images: PickedFile[][] = [];
  const others: string[][] = [];
  for (const [top, members] of groupBy(picked, ({ path }) => path.split("/")[0])) {
    // Loose files from several folders may share a name.
    if (members[0].path === top) images.push(members);
    else {
      const byPath = new Map(members.map((file) => [file.path, file]));
      const found = await survey(new PickedFiles(members), top);
      images.push(found.images.map(({ path }) => byPath.get(path)!));
      others.push(found.others);
    }
  }
  return { images: images.flat(), others: others.flat() };
}
