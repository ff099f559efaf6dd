// Videos and DICOM files, which only the command line decodes. The page leaves them out of folders, and names them.
import { isDicom, OPENING_BYTES } from "../../src/data/images/formats.js";
import { inFolder, isStill, isVideo, isZip, walk } from "../../src/data/sources/files.js";
import { counted, someOf } from "../../src/phrases.js";
import { type PickedFile, PickedFiles } from "./picked-files.js";

export async function videosAndDicomIn(picked: PickedFile[]): Promise<string[]> {
  const files = new PickedFiles(picked);
  const zips = picked.filter(({ path }) => isZip(path)).map(({ path }) => path);
  const found: string[] = [];
  for (const root of ["", ...zips]) {
    for (const route of await walk(files, root).catch(() => [])) {
      const path = inFolder(root, ...route);
      if (isStill(path)) continue;
      if (
        isVideo(path) ||
        /\.dcm$/i.test(path) ||
        (await files.read(path, OPENING_BYTES).then(isDicom, () => false))
      )
        found.push(path);
    }
  }
  return found;
}

export function describeLeftOut(paths: string[]): string[] {
  if (paths.length === 0) return [];
  return [
    `Left out ${counted(paths.length, "file")} of video or DICOM, which only the command line reads: ${someOf(paths)}.`,
  ];
}
