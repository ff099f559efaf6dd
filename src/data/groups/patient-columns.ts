// The columns of a sheet that name a person or a specimen.
import { distinct } from "../../collections.js";
import type { Sample } from "../dataset.js";
import { nameKey } from "../labels.js";
import { NO_VALUE } from "../tables/row.js";
import { hasDigit, mostly } from "./name-parts.js";

const PERSON =
  "patient(en|in)?|pacient?e|paziente|subject|subj|participant|person|individual|donor|animal|mouse|mrn|pid|pat|pt";
const SPECIMEN =
  "p|sub|case|fall|lesion|polyp|slide|wsi|specimen|biopsy|exam(ination)?|study|accession|procedure|video";
const ID = "id|uu?id|identifier|no|nr|num|number|nummer|code|key|hash|index|idx|barcode";

function headingPattern(nouns: string, suffixes: string): RegExp {
  return new RegExp(
    `^(anon|anonymi[sz]ed|anonymous|pseudo|hashed|unique|study|dicom|${ID})?(${nouns})s?(submitter|instance|anon|study)?(${suffixes})?$`,
  );
}

const PERSON_HEADING = headingPattern(`${PERSON}|(medicalrecord|nhs)(?=n)`, `${ID}|name`);
const SPECIMEN_HEADING = headingPattern(SPECIMEN, `${ID}|name`);
/** What stands where the id is not known, or was removed. */
const PLACEHOLDER = /^(unknown|none|missing|anon|anonymous|anonymi[sz]ed|#n\/a)$/i;

function lettersOf(heading: string): string {
  return nameKey(heading).replace(/[^\p{L}\p{N}]/gu, "");
}

export function namesPerson(heading: string): boolean {
  return PERSON_HEADING.test(lettersOf(heading));
}

export function looksLikePatient(heading: string): boolean {
  return namesPerson(heading) || SPECIMEN_HEADING.test(lettersOf(heading));
}

export function isPlaceholder(id: string): boolean {
  return id === "" || NO_VALUE.test(id) || PLACEHOLDER.test(id);
}

/** Each such column with each sample's id in it, the persons first. */
export function patientColumns(samples: Sample[]): { heading: string; ids: (string | undefined)[] }[] {
  const classes = distinct(samples.map(({ label }) => label)).length;
  return distinct(samples.flatMap(({ columns = {} }) => Object.keys(columns)))
    .filter(looksLikePatient)
    .sort((a, b) => Number(namesPerson(b)) - Number(namesPerson(a)))
    .map((heading) => ({
      heading,
      ids: samples.map(({ columns }) =>
        isPlaceholder(columns?.[heading] ?? "") ? undefined : columns![heading],
      ),
    }))
    .filter(({ heading, ids }) => holdsIds(heading, distinct(ids.filter((id) => id !== undefined)), classes));
}

/** `case` may also hold 0 or 1, `lesion` the kind of lesion, `study` the trial and `pT` a tumour's stage. */
function holdsIds(heading: string, values: string[], classes: number): boolean {
  const letters = lettersOf(heading);
  if (values.every((value) => /^(yes|no|y|n|true|false)$/i.test(value))) return false;
  if (mostly(values, (value) => /^(p?t(\d[a-d]?|is|[ax])|\d?\.\d+)$/i.test(value)) && /^pt?$/.test(letters))
    return false;
  if (namesPerson(heading)) return true;
  if (new RegExp(`(${ID})$`).test(letters)) return values.length > 1;
  const areCodes = mostly(values, hasDigit);
  return areCodes ? values.length > Math.max(2, classes) : values.length >= Math.max(20, 3 * classes);
}
