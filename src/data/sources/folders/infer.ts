// Finds the layouts that fit a folder. Names settle a level where they can, and the shape of the tree does the rest.
import { distinct } from "../../../collections.js";
import { stemOf } from "../files.js";
import { splitNamed } from "../listing.js";
import type { Tree } from "./by-layout.js";
import type { Layout, Role } from "./layout.js";
import { areCounted, hasLongNumber, type Level } from "./levels.js";
import {
  isDiagnosis,
  isEnhancedView,
  isFold,
  isGrade,
  isModality,
  isOrdinaryView,
  isPackaging,
  isPatient,
  splitIn,
} from "./names.js";

/** `open` marks a level that may be the classes, and `views` one that seems to show the same cases in several ways. */
type Verdict = Exclude<Role, "class" | "paired"> | "open" | "views";

/** So many numbered folders are more likely patients than grades. */
const MANY = 8;
/** And so many with any names are more likely patients than finer classes. */
const MANY_NAMED = 12;

/** Every layout that fits. Just one is the answer, and one with no class says that the folders give none. */
export function layoutsFitting({ levels, masks }: Tree, needsClass: boolean): Layout[] {
  const verdicts: Verdict[] = [];
  for (const level of levels) verdicts.push(judge(level, levels, verdicts, needsClass));
  const judged = (wanted: Verdict): Level[] => levels.filter(({ depth }) => verdicts[depth] === wanted);
  const settled: Role[] = verdicts.map((verdict) =>
    verdict === "open" || verdict === "views" ? "any" : verdict,
  );

  // A folder that is alone but for its masks' is named for being the images, as `original` beside `outline` is.
  const isBesideMasks = ({ depth, names }: Level): boolean =>
    masks.some(({ folders }) => folders[depth] !== names[0]);
  const candidates = classCandidates(
    judged("open"),
    judged("any").filter((level) => !isBesideMasks(level)),
  );
  if (candidates.length === 0) return [{ roles: settled }];
  return candidates.flatMap((classes) => {
    const roles = settled.with(classes.depth, "class");
    const others = candidates.filter((level) => level !== classes);
    const asPatients = others
      .filter((level) => !roles.includes("patient") && level.names.length > Math.max(2, classes.names.length))
      .map(({ depth }) => ({ roles: roles.with(depth, "patient") }));
    const views = [
      ...judged("views"),
      ...judged("open").filter((level) => level !== classes && namesCases(level)),
    ];
    return [...withPairs(roles, views), ...asPatients];
  });
}

function judge(level: Level, levels: Level[], above: Verdict[], needsClass: boolean): Verdict {
  const { names, depth } = level;
  const classes = levels[above.indexOf("open")] as Level | undefined;
  // Below the classes, a few images in folders of their own do not make a level.
  const isGeneral = !classes || level.images.length > classes.images.length / 2;
  if (isGeneral && names.some(isFold) && names.every((name) => isFold(name) || splitIn(name))) return "fold";
  if ((isGeneral && isAllSplit(level)) || (!classes && hasSplitFolder(level, needsClass))) return "split";
  if (names.length === 1 || names.every(isPackaging)) return "any";
  if (holdsPatients(level, classes)) {
    if (!above.includes("patient")) return "patient";
    if (classes || level.mostly(isPatient)) return "any";
  }
  if (isGeneral && names.every(isModality)) return "views";
  if (!classes)
    return depth === levels.length - 1 && namesCases(level) && !names.some(isDiagnosis) ? "views" : "open";
  // One folder in each class, as unpacking leaves, divides nothing.
  return isGeneral && level.folders > classes.folders ? "open" : "any";
}

/** Whether every name is a part of a split, as `train_set` and `test_set` are. */
function isAllSplit({ names }: Level): boolean {
  const parts = distinct(names.map(splitIn));
  return parts.length > 1 && !parts.includes(undefined);
}

/** A class may be named "test", but then it holds the images themselves. */
function hasSplitFolder({ images, depth }: Level, needsClass: boolean): boolean {
  return images.some(
    ({ folders }) => splitNamed(folders[depth]) && folders.length > depth + Number(needsClass),
  );
}

function holdsPatients(level: Level, classes?: Level): boolean {
  const { names } = level;
  if (level.mostly(isPatient)) return true;
  // Below diagnoses, many folders that are no diagnoses themselves are named after people, or by their codes.
  if (classes?.names.some(isDiagnosis) && names.length >= Math.max(MANY_NAMED, 3 * classes.names.length))
    if (!level.repeats && !names.some(isDiagnosis)) return true;
  if (!level.isNumbered || level.mostly(isGrade)) return false;
  if (!classes)
    return (
      (names.length > 2 && level.mostly(hasLongNumber)) || (names.length >= MANY && !areCounted(names, 1))
    );
  return names.length >= MANY || !level.repeats || (names.length > 2 && classes.names.some(isDiagnosis));
}

/** Whether two folders hold files of the same names, which are ids and not a count that each began anew. */
function namesCases(level: Level): boolean {
  if (level.names.length !== 2 || level.images.length < 6 || level.namesakeShare < 0.9) return false;
  const stems = level.images.map(({ name }) => stemOf(name));
  return !areCounted(stems, 1000) || stems.every((stem) => isPatient(stem) && /^\D{2}|\d{3}/.test(stem));
}

function classCandidates(open: Level[], others: Level[]): Level[] {
  const [outermost, ...inner] = open;
  if (!outermost) {
    // Data of one class, such as a set to score on.
    const lone = others.filter(
      ({ names: [name, another] }) => !another && !isPackaging(name) && !splitIn(name) && !isModality(name),
    );
    return lone.filter(({ images }) => images.length === lone[0].images.length).slice(-1);
  }
  // Under `benign` and `malignant`, names that both share are no finer classes.
  const isPlain =
    outermost.names.some(isDiagnosis) &&
    inner.every((level) => level.repeats && !level.names.some(isDiagnosis));
  return isPlain ? [outermost] : open;
}

/** The ways to read a level of two modalities: as pairs, as separate images, or either. */
function withPairs(roles: Role[], views: Level[]): Layout[] {
  const level = views.find(({ names }) => names.length === 2);
  if (!level) return [{ roles }];
  const pairs = (paired: string): Layout => ({ roles: roles.with(level.depth, "paired"), paired });
  const enhanced = level.names.filter((name) => isEnhancedView(name) && !isOrdinaryView(name));
  if (level.namesakeShare < 0.5) return [{ roles }];
  return enhanced.length === 1 ? [pairs(enhanced[0])] : [{ roles }, ...level.names.map(pairs)];
}

/** The layout when nothing is inferred: the outermost level, below any split, is the classes. */
export function verbatimLayout(levels: Level[], needsClass: boolean): Layout {
  const wrappers: Role[] = [];
  for (const level of levels) {
    if (hasSplitFolder(level, needsClass)) return { roles: [...wrappers, "split", "class"] };
    if (level.names.length > 1) break;
    wrappers.push("any");
  }
  return { roles: ["class"] };
}
