// The columns of a sheet that name a person or a specimen.
import { distinct } from "../../collections.js";
import type { Sample } from "../dataset.js";
import { nameKey } from "../labels.js";
import { NO_VALUE } from "../tables/row.js";
import { hasDigit, mostly } from "./name-parts.js";

const PERSON =
  "patient(en|in)?|pacient?e|paziente|subject|subj|participant|person|individual|donor|animal|mouse|volunteer|mrn|uhid|pid|pat|pt|患者|病人";
const SPECIMEN =
  "p|sub|case|fall|lesion|polyp|slide|wsi|specimen|biopsy|exam(ination)?|study|accession|procedure|video";
const ID = "id|uu?id|identifier|no|nr|num|number|nummer|code|key|hash|index|idx|barcode|ref";

function headingPattern(nouns: string): RegExp {
  const qualifier = `anon|anonymi[sz]ed|anonymous|pseudo(nym(i[sz]ed)?)?|deid(entified)?|hashed|unique|study|dicom|src|bcr|submitter|instance|${ID}`;
  return new RegExp(`^(${qualifier}){0,2}(${nouns})s?(${qualifier}|name){0,3}$`);
}

const PERSON_HEADING = headingPattern(`${PERSON}|(medicalrecord|nhs|hospital|hosp|chart)(?=n(o|r|um))`);
const SPECIMEN_HEADING = headingPattern(SPECIMEN);
const FEWEST_HOSPITAL_NUMBERS = 15;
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
  // A hospital's number is a patient's in Britain, and elsewhere may be the site's.
  if (letters.startsWith("hosp")) return values.length >= FEWEST_HOSPITAL_NUMBERS;
  if (namesPerson(heading)) return true;
  if (new RegExp(`(${ID})$`).test(letters)) return values.length > 1;
  const areCodes = mostly(values, hasDigit);
  return areCodes ? values.length > Math.max(2, classes) : values.length >= Math.max(20, 3 * classes);
}
