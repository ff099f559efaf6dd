// From the files that a user gave, to calls of the `predict` workflow, and from its rows back to those files.
import { groupBy } from "../../src/collections.js";
import { hasSlideExtension } from "../../src/data/slides/names.js";
import { isSheet, splitPath } from "../../src/data/sources/files.js";
import type { PredictedImage } from "../../src/workflows/steps/prediction-rows.js";
import type { PickedFile } from "./picked-files.js";

/** A row of the workflow's, and the indices of the files that it is of. A slide may have a row for each tile. */
export interface Outcome {
  of: number[];
  row: PredictedImage;
}

interface Call {
  picked: PickedFile[];
  outcomeOf(this: void, row: PredictedImage): Outcome;
}

/** The folder of the images that were chosen one by one, which a pooled model takes for one patient's. */
const LOOSE = "chosen images/";

/** A model that pools has a call for each folder and each slide, and any other has one for all the files. */
export function callsFor(files: PickedFile[], pools: boolean): Call[] {
  const indices = [...files.keys()].filter((at) => !isSheet(files[at].path));
  if (!pools) return indices.length > 0 ? [callForImages(files, indices)] : [];
  const caseOf = ({ path }: PickedFile): string =>
    hasSlideExtension(path) ? path : splitPath(path)[0] || LOOSE;
  return Array.from(
    groupBy(indices, (at) => caseOf(files[at])),
    ([name, members]) => ({
      picked: members.map((at) => ({ ...files[at], path: (name === LOOSE ? LOOSE : "") + files[at].path })),
      outcomeOf: (row) => ({ of: members, row }),
    }),
  );
}

/** Loose files from several folders may share a name, so each is put in a numbered folder of its own. */
function callForImages(files: PickedFile[], indices: number[]): Call {
  return {
    picked: indices.map((at) => ({ ...files[at], path: `${at}/${files[at].path}` })),
    outcomeOf(row) {
      const at = parseInt(row.image);
      const { path } = files[at];
      const [image, error] = [row.image, row.error].map((text) =>
        text?.replaceAll(`${at}/${path}`, () => path),
      );
      return { of: [at], row: { ...row, image: image!, error } };
    },
  };
}
