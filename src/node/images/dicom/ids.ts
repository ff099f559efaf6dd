import { createHash } from "node:crypto";
import { isPlaceholder } from "../../../data/groups/patient-columns.js";
import type { DicomIds } from "../../../data/images/prepare.js";
import type { DataSet } from "./data-set.js";
import { TAGS } from "./tags.js";

/** The same id gives the same hash in any data set, so that a patient whom a model learnt from is known again. */
export function hashedIds(tags: DataSet): DicomIds {
  const hashOf = (tag: number): string | undefined => {
    const id = tags.text(tag);
    return isPlaceholder(id)
      ? undefined
      : createHash("sha256").update(`${tag} ${id}`).digest("hex").slice(0, 16);
  };
  return { patient: hashOf(TAGS.patientId), study: hashOf(TAGS.studyId) };
}
