// labels-to-review.csv: a study's data as a manifest, the most doubtful labels first, to correct and give back.
import { asRows } from "../../data/bags/gather.js";
import type { Sample } from "../../data/dataset.js";
import { encodeSampleTable } from "../../data/sample-table.js";
import { InputError } from "../../errors.js";
import { REVIEW_FILE } from "../../report/files.js";
import type { Findings } from "../../report/findings.js";
import type { Output, OutputKind, Outputs } from "../outputs/outputs.js";
import type { Job } from "./job.js";

const OWN_COLUMNS = ["suggested_label", "doubt", "label_before", "rank"];

/** Once a label is changed or a row deleted, the sheet is the user's work, and is no longer known as this kind. */
const REVIEW_SHEET: OutputKind = {
  title: "a sheet of labels to review",
  recognises(file) {
    const [header = [], ...rows] = file.rows().map((row) => row.map(({ text }) => text));
    const [label, before, rank] = ["label", "label_before", "rank"].map((name) => header.indexOf(name));
    return (
      before >= 0 &&
      file.text().endsWith("\n") &&
      rows.every((row, at) => row[label] === row[before] && row[rank] === `${at + 1} of ${rows.length}`)
    );
  },
};

/** A sheet that the user has begun to correct stays as it is. */
export async function writeReviewSheet(
  job: Job,
  outputs: Outputs,
  out: string,
  findings: Findings,
): Promise<void> {
  const { join, relative, resolve, sep } = job.platform.paths;
  const output: Output = { path: join(out, REVIEW_FILE), kind: REVIEW_SHEET, option: "out" };
  if (findings.anonymous || !findings.scored?.review) return outputs.removeEarlier(output);
  const table = encodeSampleTable(reviewRows(findings), (path) =>
    relative(resolve(out), resolve(path)).replaceAll(sep, "/"),
  );
  try {
    // Without a byte order mark, Excel would garble names that are not English.
    await outputs.write(output, `\ufeff${table}`);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    job.note(`${output.path} has been edited or is in use as data, so it was left as it is.`);
  }
}

/** Samples that were held out for a test come last, with no doubt: labels corrected by a model are no test of it. */
function reviewRows({ samples, scored }: Findings): Sample[] {
  const { results, review } = scored!;
  const doubts = new Map(review!.doubts.map((each) => [each.prediction.sample, each]));
  const order = new Set([...doubts.keys(), ...samples.keys()]);
  const rows = [...order].flatMap((at) => asRows(samples[at]).map((row) => ({ row, at })));
  return rows.map(({ row, at }, rank) => {
    const { image, paired, label, group, origin, split, columns = {} } = row;
    const { suggested, doubt } = doubts.get(at) ?? {};
    const suggestion = suggested === undefined ? label : results.classes[suggested];
    return {
      ...{ label, group, origin, split },
      // With no digest, the table has no columns of hashes.
      image: { ...image, digest: undefined },
      paired: paired && { ...paired, digest: undefined },
      columns: {
        suggested_label: suggestion === label ? "" : suggestion,
        doubt: doubt?.toFixed(4) ?? "",
        label_before: label,
        rank: `${rank + 1} of ${rows.length}`,
        ...Object.fromEntries(Object.entries(columns).filter(([heading]) => !OWN_COLUMNS.includes(heading))),
      },
    };
  });
}
