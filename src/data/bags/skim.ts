// A case's items are decoded as they are encoded, and never again. To know a case, their files' digests are enough.
import { groupBy } from "../../collections.js";
import type { ImageSource, ViewPreprocessing } from "../dataset.js";
import { digestOf, type ImageReader } from "../images/prepare.js";
import { mayBeFilm, isStill, splitPath } from "../sources/files.js";
import type { Entry } from "../sources/listing.js";

const FILES_AT_ONCE = 16;

/**
 * Gives a digest to each plain 8-bit picture. The rest are left to be decoded: films for their frames, DICOM for its
 * patient, and 16-bit files for their range. One file of each kind in a folder shows whether those have 16 bits.
 */
export async function skim(
  { files, prepareAll }: ImageReader,
  entries: Entry[],
  options: { preprocessing: ViewPreprocessing; onProgress?: (done: number, total: number) => void },
): Promise<void> {
  const stills = entries
    .filter(({ sample, problems, mask }) => problems.length === 0 && !mask && !sample.items)
    .map(({ sample }) => sample.image)
    .filter(({ path, isTile }) => isStill(path) && !isTile && !mayBeFilm(path));
  const kindOf = ({ path }: { path: string }): string =>
    splitPath(path)[0] + path.slice(path.lastIndexOf("."));
  const byKind = groupBy(stills, kindOf);
  const views = { names: [], preprocessing: options.preprocessing };
  const probes = Array.from(byKind.values(), ([{ path }]) => ({ path, views, cuts: [{}] }));
  for await (const [probe, answer] of prepareAll(
    probes.filter(({ path }) => !/\.(jpe?g|jfif|bmp)$/i.test(path)),
  ))
    if ("problem" in answer || answer.brightest !== undefined || answer.frame) byKind.delete(kindOf(probe));

  const byFile = [...groupBy([...byKind.values()].flat(), ({ path }) => path)];
  const digest = async ([path, sources]: [string, ImageSource[]]): Promise<void> => {
    // A file that cannot be read is left for its decoder, which says why.
    const found = await files.read(path).then(digestOf, () => undefined);
    for (const source of sources) source.digest = found;
  };
  for (let start = 0; start < byFile.length; start += FILES_AT_ONCE) {
    await Promise.all(byFile.slice(start, start + FILES_AT_ONCE).map(digest));
    options.onProgress?.(Math.min(start + FILES_AT_ONCE, byFile.length), byFile.length);
  }
}
