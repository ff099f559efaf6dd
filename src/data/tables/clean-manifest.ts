import { stringify } from "csv-stringify/browser/esm/sync";
import { distinct } from "../../collections.js";
import { imageName, type ImageSource, type Sample } from "../dataset.js";
import { boxText } from "../images/boxes.js";
import { headingKey } from "../labels.js";
import { isLoneGroup } from "../sources/listing.js";
import { COLUMNS } from "./columns.js";

/** The samples as a CSV file with the usual headings. `pathOf` gives an image's path from where it will be kept. */
export function cleanManifest(samples: Sample[], pathOf: (path: string) => string): string {
  const nameOf = (source?: ImageSource): string =>
    source ? imageName({ ...source, path: pathOf(source.path) }) : "";
  const hasGroups = samples.some(({ group }) => !isLoneGroup(group));
  const roles: Record<string, (sample: Sample) => string> = {
    image: ({ image }) => nameOf(image),
    paired: ({ paired }) => nameOf(paired),
    label: ({ label }) => label,
    // Groups that the data did not give are left out, so that reading it again still warns of that.
    group: ({ group }) => (hasGroups ? group : ""),
    box: ({ image }) => boxText(image.box),
    paired_box: ({ paired }) => boxText(paired?.box),
    split: ({ split }) => split ?? "",
  };
  const filled = Object.entries(roles).filter(([, cellOf]) => samples.some(cellOf));
  const others = distinct(samples.flatMap(({ columns = {} }) => Object.keys(columns)));
  // A sheet's own "label" column, when the classes came from elsewhere, must not be read as the label.
  const isRole = (heading: string): boolean =>
    COLUMNS.some((role) => headingKey(role) === headingKey(heading));
  const header = [
    ...filled.map(([role]) => role),
    ...others.map((heading) => (isRole(heading) ? `original ${heading}` : heading)),
  ];
  const rows = samples.map((sample) => [
    // Beside a given split, a sample with none is for training.
    ...filled.map(([role, cellOf]) => cellOf(sample) || (role === "split" ? "train" : "")),
    ...others.map((heading) => sample.columns?.[heading] ?? ""),
  ]);
  return stringify([header, ...rows], { escape_formulas: true });
}
