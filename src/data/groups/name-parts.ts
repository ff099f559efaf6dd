// Cuts file names into the parts that may name a patient or count a patient's pictures.
import { distinct } from "../../collections.js";
import { nameKey } from "../labels.js";
import { stemOf } from "../sources/files.js";

export interface NamedFile {
  /** The file's name, without its folders. */
  name: string;
  label: string;
}

export interface CutName extends NamedFile {
  /** Its runs of letters and digits, in lower case. A date is one field, and so is the time after it. */
  fields: string[];
  /** Its fields, cut after each that has a number: `HSIL_2_frame_7_nbi` has `hsil_2`, `frame_7` and `nbi`. */
  parts: string[];
}

const YEAR_FIRST = /(?<!\d)((?:19|20)\d\d)[-_.]([01]\d)[-_.]([0-3]\d)(?!\d)/;
const YEAR_LAST = /(?<!\d)([0-3]\d)[-_.]([0-3]\d)[-_.]((?:19|20)\d\d)(?!\d)/;
const TIME_AFTER_DATE = /(?<=\d{8}\D{1,4})(\d\d?)[-_.:]([0-5]\d)[-_.:]([0-5]\d)(?!\d)/;
const DATE = /(?<!\d)((19|20)\d\d[01]\d[0-3]\d|[0-3]\d[0-3]\d(19|20)\d\d)$/;
/** An id and its counter with nothing between them, as in `s12f049` or `74b`. */
const GLUED = /^(\p{L}*\d+)(\p{L}+\d*)$/u;

export function endsInDate(part: string): boolean {
  return DATE.test(part);
}

export function hasDigit(text: string): boolean {
  return /\d/.test(text);
}

/** Whether four in five pass. Names are judged together, since any one of them may fit a pattern by chance. */
export function mostly<Item>(items: Item[], test: (item: Item) => unknown): boolean {
  return items.length > 0 && items.filter(test).length >= 0.8 * items.length;
}

export function cutNames(files: NamedFile[]): CutName[] {
  const stems = files.map(({ name }) => nameKey(stemOf(name)));
  // Among other numbers, a few such as `2021_10_12` look like dates by chance.
  const areDated =
    stems.filter((stem) => YEAR_FIRST.test(stem) || YEAR_LAST.test(stem)).length > stems.length / 2;
  let fields = stems.map((stem) =>
    fieldsOf(areDated ? stem.replace(YEAR_FIRST, "$1$2$3").replace(YEAR_LAST, "$1$2$3") : stem),
  );
  if (mostly(fields, (own) => GLUED.test(own.find(hasDigit) ?? ""))) fields = fields.map(unglued);
  const opensWithCode = areCodes(fields.map(([first = ""]) => first));
  return files.map((file, at) => ({
    ...file,
    fields: fields[at],
    parts: partsOf(fields[at], opensWithCode),
  }));
}

function fieldsOf(stem: string): string[] {
  return stem.replace(TIME_AFTER_DATE, "$1$2$3").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

function unglued(fields: string[]): string[] {
  const at = fields.findIndex(hasDigit);
  const match = GLUED.exec(fields[at] ?? "");
  return match ? fields.toSpliced(at, 1, match[1], match[2]) : fields;
}

/** Random ids of one length, such as `3fa9c2`, of which some have no digit by chance. */
function areCodes(fields: string[]): boolean {
  const ids = distinct(fields);
  return ids.length >= 8 && ids.some(hasDigit) && ids.every(({ length }) => length === ids[0].length);
}

function partsOf(fields: string[], opensWithCode: boolean): string[] {
  const parts: string[][] = [[]];
  for (const [at, field] of fields.entries()) {
    parts.at(-1)!.push(field);
    if (hasDigit(field) || (opensWithCode && at === 0)) parts.push([]);
  }
  return parts.filter(({ length }) => length > 0).map((part) => part.join("_"));
}
