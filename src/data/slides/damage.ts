// A damaged slide costs only its own row: of hundreds of large files, one is often copied badly or lost for good.
import { distinct } from "../../collections.js";
import { counted } from "../../phrases.js";
import { tellsOfDamage } from "../images/refusals.js";
import type { Entry } from "../sources/listing.js";

export interface WithoutDamage {
  sound: Entry[];
  warnings: string[];
}

/** A slide that lies among the entries as tiles goes whole. If nothing would be left, all stay, with their problems. */
export function withoutDamagedSlides(entries: Entry[]): WithoutDamage {
  const damaged = entries.filter(
    ({ whole, sample, problems }) => (whole ?? sample.image.isTile) && problems.some(tellsOfDamage),
  );
  const causes = new Map(damaged.map(({ sample, problems }) => [sample.image.path, problems.join(" ")]));
  const sound = entries.filter(({ sample }) => !causes.has(sample.image.path));
  if (sound.length === 0) return { sound: entries, warnings: [] };
  return { sound, warnings: leftOutWarnings([...causes.values()]) };
}

/** Each problem names its slide. */
export function leftOutWarnings(problems: string[]): string[] {
  if (problems.length === 0) return [];
  return [`Left out ${counted(problems.length, "damaged slide")}: ${distinct(problems).join(" ")}`];
}
