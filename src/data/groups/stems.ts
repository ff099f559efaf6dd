// Finds the stem that one patient's files share, as `P074` in `P074_49.jpg`. A stem that is too short only makes a
// group too large, and one that is too long puts a patient on both sides of a split, so the shortest that fits wins.
import { distinct, groupBy } from "../../collections.js";
import { wordsOf } from "../labels.js";
import { isDiagnosis } from "../sources/folders/names.js";
import { type CutName, cutNames, endsInDate, hasDigit, mostly, type NamedFile } from "./name-parts.js";
import { countOf, idsAfter, joinedBy, numbersIn, type Stems } from "./shared-numbers.js";

export interface FoundStems {
  patients: Stems;
  /** Shared by one picture's copies or one day's pictures. They belong together, but their patient is unknown. */
  relatives: Stems;
}

const PERSON =
  /(?:^|_)((?:patient|subject|participant|person|case|pat|pt|pid|subj?|mrn)(?:_?(?:id|no))?(?:_?\d+(?=\p{L}?(?:_|$))|_[a-z]*\d[a-z\d]*)|tcga_[a-z\d]{2}_[a-z\d]{4})/u;
/** Cameras name their pictures `P1010001`, which is too long for this. */
const LETTER_P = /(?:^|_)(p_?\d{1,6})(?:\p{L}|\p{L}+\d+)?$/u;
/** These name a patient even where each has one file. `p001` and `case_001` may merely count pictures. */
const SURELY_PERSON = /^(patient|subject|participant|tcga)/;
const SPECIMEN = /(^|_)(slide|lesion|specimen|biopsy|polyp|video)_?\d+$/;
const COUNTER = /(^|_)(frame|fr?|img|image|pic|photo|slice|tile|patch|cell)_?\d+$/;
/** Where, when or how pictures were taken, or their class. */
const CIRCUMSTANCE =
  /(^|_)((site|hospital|cent(re|er)|clinic|lab|cohort|cam(era)?|scanner|scope|device|batch|part|set|fold|aug|class|label|category|grade|stage|type|cin)_?\d+|\d+x|(19|20)\d\d)$/;
const VISIT = /(^|_)(visit|ses|session|day|week|month|round)_?\d+$/;
const MOST_CIRCUMSTANCES = 20;
const CAMERA = /(^|_)(img|dsc[a-z]?|isic|pxl|p)_?\d{4,}$/;
const COPY = /^(aug|flip|[hv]flip|rot|mirror|copy|orig|resize|jpe?g|png)/;
/** Words that tell one patient's pictures apart. */
const VIEW = /^(left|right|[lr]|o[ds]|cc|mlo|wli?|nbi|before|after|pre|post|frame|img|image|pic|photo|copy)$/;
const SPLIT_WORD = /(^|_)(train(ing)?|val(id|idation)?|test(ing)?)(?=_|$)/g;
/** How Windows numbers the files that are renamed together, here after a name with a number of its own. */
const NUMBERED_BY_WINDOWS = /^[^(]*\d[_ ]*\(\d+\)\.\w+$/;

export function findStems(files: NamedFile[]): FoundStems {
  const names = cutNames(files);
  const persons = personsIn(names);
  const rest = names.filter((_, at) => !persons[at]);
  const { stems, arePatients } = commonStems(rest, countOf(persons));
  const others = stems.values();
  const placed = persons.map((person) => (person ? undefined : others.next().value));
  return {
    patients: persons.map((person, at) => person ?? (arePatients ? placed[at] : undefined)),
    relatives: arePatients ? [] : onlyShared(names, placed),
  };
}

/** Whether a stem says that it is a person's, as `p074` does and `field3` does not. */
export function isPersonsId(stem: string): boolean {
  return PERSON.test(stem) || LETTER_P.test(stem);
}

/** Ids that say what they are, wherever they stand in the name. */
function personsIn(names: CutName[]): Stems {
  const ids = names.map(({ fields, parts }) => {
    // After another id, `p3` is more likely a patch or a page.
    const afterPreamble = parts.find(
      (part) => LETTER_P.test(part) || !(COUNTER.test(part) || CIRCUMSTANCE.test(part) || endsInDate(part)),
    );
    return (PERSON.exec(fields.join("_")) ?? LETTER_P.exec(afterPreamble ?? ""))?.[1];
  });
  const found = distinct(ids.filter((id) => id !== undefined));
  // In `case_2021_017`, the id goes on after the year.
  const areYears = found.length <= MOST_CIRCUMSTANCES && found.every((id) => /\D20[0-3]\d$/.test(id));
  const areIds = onlyShared(names, ids).some(Boolean) || mostly(found, (id) => SURELY_PERSON.test(id));
  if (found.length < 2 || !areIds || areYears) return names.map(() => undefined);
  // `P-001` is `P001`.
  return joinedBy(
    ids,
    ids.map((id) => id?.replaceAll("_", "")),
  );
}

/** For names that do not say which part is the patient. `others` is how many patients the other files have. */
function commonStems(names: CutName[], others: number): { stems: Stems; arePatients: boolean } {
  const classes = countOf(names.map(({ label }) => label));
  // With fewer, they may as well be the classes under other names, or the sites.
  const many = { numbered: Math.max(5, 2 * classes) - others, other: Math.max(8, 3 * classes) };

  const words = names.map(wordStem);
  const areNames = mostly(words, Boolean) && mostly(distinct(words), (stem = "") => !isDiagnosis(stem));
  if (areNames && countOf(words) >= many.other && sharedPart(names, words) >= 0.5)
    return { stems: words, arePatients: true };

  const length = stemLength(names, many.numbered);
  // One patient comes to several visits, and `P074` is the same whatever stands before it.
  const start =
    length > 1 &&
    mostly(names, ({ parts }) => VISIT.test(parts[length - 2]) || LETTER_P.test(parts[length - 1]))
      ? length - 1
      : 0;
  const stems = names.map(({ parts }) => parts.slice(start, length).join("_") || undefined);
  const isShared = sharedPart(names, stems) >= 0.5;
  const later = classes > 1 && (!isShared || purityOf(names, stems) < 0.5) && laterId(names, many.other);
  if (later) return { stems: later, arePatients: true };

  const areDays = mostly(stems, (stem = "") => endsInDate(stem));
  const areCopies =
    mostly(
      names.flatMap(({ parts }) => parts[length] ?? []),
      (part) => COPY.test(part),
    ) ||
    (mostly(stems, (stem = "") => CAMERA.test(stem)) && names.length < 3 * countOf(stems));
  const areSpecimens = mostly(stems, (stem = "") => SPECIMEN.test(stem)) && sharedPart(names, stems) > 0;
  const after = idsAfter(names, stems, length, many.other);
  const arePatients =
    length > 0 &&
    (isShared || areSpecimens || endAtBracket(names, length)) &&
    (!areDays || !!after) &&
    !areCopies;
  if (!arePatients) return { stems, arePatients };
  // Files that were renamed together in Windows are numbered anew under each name, as Mendeley LBC's slides are.
  const isByClass =
    endAtBracket(names, length) &&
    purityOf(
      names,
      names.map(({ fields }) => fields[0]),
    ) >= 0.95;
  const numbers = isByClass ? undefined : numbersIn(stems, many.numbered);
  return { stems: joinedBy(joinedBy(withoutStrays(names, stems, length), numbers), after), arePatients };
}

/** Among `17_3` and `17_4`, `18` is a patient with one picture, and `IMG_0001` is a picture of no known patient. */
function withoutStrays(names: CutName[], stems: Stems, length: number): Stems {
  const shapeOf = (stem = ""): string => stem.replace(/\d/g, "");
  const shapes = new Set(
    stems.filter((_, at) => names[at].parts.length > length).map((stem) => shapeOf(stem)),
  );
  return stems.map((stem) => (shapes.has(shapeOf(stem)) ? stem : undefined));
}

/** The words before the counter, as in `smith_left_3`, less those that vary within a patient. */
function wordStem({ fields, label }: CutName): string | undefined {
  const end = fields.findIndex(hasDigit);
  const words =
    fields.length > 1 ? fields.slice(0, end) : (/^\p{L}{3,}(?=\d+$)/u.exec(fields[0] ?? "") ?? []);
  const ofLabel = wordsOf(label);
  return words.filter((word) => !VIEW.test(word) && !ofLabel.includes(word)).join("_") || undefined;
}

/** How many parts it takes for the stems to be many, or 0 if they never are. */
function stemLength(names: CutName[], many: number): number {
  const longest = names.reduce((most, { parts }) => Math.max(most, parts.length), 0);
  for (let length = 1; length <= longest; length++) {
    const lasts = distinct(names.flatMap(({ parts }) => parts[length - 1] ?? []));
    if (
      lasts.length <= MOST_CIRCUMSTANCES &&
      mostly(lasts, (part) => CIRCUMSTANCE.test(part) || VISIT.test(part))
    )
      continue;
    const count = countOf(names.map(({ parts }) => parts.slice(0, length).join("_").replace(SPLIT_WORD, "")));
    const fewAreEnough = mostly(lasts, (part) => SPECIMEN.test(part)) || endAtBracket(names, length);
    if (count >= Math.max(2, fewAreEnough ? 0 : many)) return length;
  }
  return 0;
}

/** Whether the names are like `HSIL_2 (10).jpg`, with a stem of that length that is not just the class. */
function endAtBracket(names: CutName[], length: number): boolean {
  return mostly(
    names,
    ({ name, parts, label }) =>
      NUMBERED_BY_WINDOWS.test(name) &&
      parts.length === length + 1 &&
      wordsOf(parts.slice(0, length).join("_")).join() !== wordsOf(label).join(),
  );
}

/** The patient after the counter, as in `0049_074`. It shows itself by keeping to one class, as no counter does. */
function laterId(names: CutName[], many: number): Stems | undefined {
  const firsts = countOf(names.map(({ parts }) => parts[0]));
  for (let at = 1; mostly(names, ({ parts }) => parts.length > at); at++) {
    const ids = names.map(({ parts }): string | undefined => parts[at]);
    const count = countOf(ids);
    // Each patient's first pictures may be of one class and the rest of another. Then all have the same numbers.
    const isFullGrid = names.length >= 0.9 * firsts * count && firsts > count;
    if (count >= many && !isFullGrid && sharedPart(names, ids) >= 0.8 && purityOf(names, ids) >= 0.95)
      return ids;
  }
  return undefined;
}

/** Keeps the stems that several names have. Each class's folder may have a `1.png`, and those share nothing. */
function onlyShared(names: CutName[], stems: Stems): Stems {
  const shared = new Set<string | undefined>();
  for (const [stem, members] of groupBy(names.keys(), (at) => stems[at]))
    if (countOf(members.map((at) => names[at].fields.join())) > 1) shared.add(stem);
  return stems.map((stem) => (shared.has(stem) ? stem : undefined));
}

/** The part of the files whose stem is shared. */
function sharedPart(names: CutName[], stems: Stems): number {
  return onlyShared(names, stems).filter(Boolean).length / names.length;
}

/** The part of the files whose stem has a single class. */
function purityOf(names: CutName[], stems: Stems): number {
  const pure = [...groupBy(names.keys(), (at) => stems[at]).values()].filter(
    (members) => countOf(members.map((at) => names[at].label)) === 1,
  );
  return pure.flat().length / names.length;
}
