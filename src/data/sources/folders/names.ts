// What a folder's name says of the level that it is on.
import type { Sample } from "../../dataset.js";
import { wordsOf } from "../../labels.js";
import { splitNamed } from "../listing.js";

/** A test of a name's words, which it sees in lower case with a space between them: `Fold_01` is `fold 01`. */
function named(pattern: RegExp): (name: string) => boolean {
  return (name) => pattern.test(wordsOf(name).join(" "));
}

export const isFold = named(/\b(k?fold|cv|split) \d+\b|^\d+ (\w\w )?fold$|^fold [a-j]$/);

/** How a download is packed, and where, when or at what magnification its pictures were taken. */
export const isPackaging = named(
  new RegExp(
    [
      /^(all |raw )?(images?|imgs?|photos?|pictures?|frames?|files|data|dataset|archive|jpe?gs?|pngs?|dicoms?)( \d+)?$/,
      /\b(part|batch|set|subset|chunk|shard|dis[ck]|site|hospital|cent(re|er)|clinic|cohort|scanner) (\d+|[a-z])$/,
      /^(\d+ x|x \d+|(19|20)\d\d)$/,
    ]
      .map(({ source }) => source)
      .join("|"),
  ),
);

export const isPatient = named(
  /^(p|pt|pat|pid|patient|sub|subj|subject|participant|person|case|id|uid|mrn|lesion|slide|specimen|exam|study|video)( id| no)? ([a-z] )?\d|^(patient|subject|participant|case) [a-z]{1,3}$/,
);

/** A class that is numbered, such as `CIN2` or `grade_3`. */
export const isGrade = named(
  /\b(class|label|category|grade|stage|type|level|score|cin|rads|gleason|isup|mayo) \d/,
);

export const isDiagnosis = named(
  /\b(benign|malignant|(ab)?normal|healthy|diseased?|sick|control|positive|negative|pos|neg|cancer(ous)?|tumou?r|\w+omas?)\b/,
);

const ORDINARY = /\b(white ?light|wl[ie]?|clinic(al)?|close ?up|macro(scopic)?)\b/;
const ENHANCED = /\b(nbi|narrow ?band|bli|lci|fice|i ?scan|chromo\w*|derm|derm(at)?oscop\w+)\b/;

export const isOrdinaryView = named(ORDINARY);
export const isEnhancedView = named(ENHANCED);
const isOtherModality = named(
  /^(ct|mri?|pet|t [12]( \w{1,2})?|flair|dwi|adc|us|ultrasound|x ?ray|oct|fundus|rgb|depth|thermal|cc|mlo)( images?)?$/,
);

export function isModality(name: string): boolean {
  return isOrdinaryView(name) || isEnhancedView(name) || isOtherModality(name);
}

/** What the two files of a pair share, as `12` for `12_WL` and `12_NBI`. */
export function withoutModality(stem: string, folder: string): string {
  const [whole, own] = [stem, folder].map((name) => ` ${wordsOf(name).join(" ")} `);
  return wordsOf(whole.replace(own, " ").replace(ORDINARY, "").replace(ENHANCED, "")).join(" ");
}

/** The part of a split that a folder such as `val`, `Training Data` or `train_fold_0` holds. */
export function splitIn(name: string = ""): Sample["split"] {
  const parts = wordsOf(name).flatMap((word) => splitNamed(word) ?? []);
  return parts.length === 1 ? parts[0] : undefined;
}
