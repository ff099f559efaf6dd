// The door for all that is stored. This folder is the only code that knows a released format, and turns each into
// today's as it is read. Reading writes nothing. A job that goes on with an old folder later stores today's record
// there, the sample table first, so a kill at any point leaves a folder that opens.
import { decodeRun, type RecordPlace, type StoredRun } from "../run-record.js";
import { decodeStudy, type StoredStudy } from "../study-record.js";
import { runOfFormat1 } from "./run.js";
import { studyOfFormat1 } from "./study.js";

export { isOutgrownFold, lengthenRun } from "./study.js";
export { migrateTestScores } from "./test-scores.js";

export function openRun(json: { run: unknown }, place: RecordPlace): StoredRun {
  return isFormat1(json) ? runOfFormat1(json, place) : decodeRun(json, place);
}

export async function openStudy(json: unknown, place: RecordPlace): Promise<StoredStudy> {
  return isFormat1(json) ? studyOfFormat1(json, place) : decodeStudy(json, place);
}

function isFormat1(json: unknown): boolean {
  return json instanceof Object && "format" in json && json.format === 1;
}
