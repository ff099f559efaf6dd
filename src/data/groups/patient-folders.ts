// The level of folders that holds the patients, in the paths that a sheet lists.
import type { Sample } from "../dataset.js";
import { nameKey, tidy } from "../labels.js";
import { levelsOf } from "../sources/folders/levels.js";
import { isDiagnosis, isFold, isGrade, isPackaging, isPatient } from "../sources/folders/names.js";

/** Each sample's folder on the outermost such level, or nothing. */
export function patientFolders(samples: Sample[]): (string | undefined)[] {
  const images = samples.map(({ image: { path } }) => {
    const folders = path.split(/[\\/]/);
    return { path, name: folders.pop()!, folders };
  });
  const labels = new Set(samples.map(({ label }) => nameKey(label)));
  const isOther = (name: string): boolean =>
    labels.has(nameKey(name)) || [isPackaging, isFold, isGrade, isDiagnosis].some((test) => test(name));
  const level = levelsOf(images).find(
    (each) =>
      each.names.length > 1 &&
      (each.mostly(isPatient) ||
        (each.names.length >= Math.max(8, 2 * labels.size) && each.mostly((name) => !isOther(name)))),
  );
  return images.map(({ folders }) => (level && tidy(folders[level.depth] ?? "")) || undefined);
}
