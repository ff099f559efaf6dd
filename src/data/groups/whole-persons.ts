// A sheet's `group` may be a lesion or a visit, while another column names the patient.
import { distinct, groupBy } from "../../collections.js";
import { option } from "../../errors.js";
import { counted, quoted } from "../../phrases.js";
import { asArgument } from "../arguments.js";
import type { Sample } from "../dataset.js";
import { byCodePoint, nameKey } from "../labels.js";
import { joinGroups } from "./joining.js";
import { namesPerson, patientColumns } from "./patient-columns.js";

/** Joins the groups that share a person. If that would leave only a few, the groups are no parts of patients. */
export function keepPersonsWhole(sheet: string, all: Sample[]): { warnings: string[]; problems: string[] } {
  const samples = all.filter(({ group }) => group !== "");
  const groupsIn = (some: Sample[]): number => distinct(some.map(({ group }) => nameKey(group))).length;
  const warnings: string[] = [];
  for (const { heading, ids } of patientColumns(samples).filter(({ heading }) => namesPerson(heading))) {
    const persons = [...groupBy(samples.keys(), (at) => ids[at] && nameKey(ids[at]))].flatMap(
      ([id, members]) => (id ? [members.map((at) => samples[at])] : []),
    );
    const parted = persons.filter((own) => groupsIn(own) > 1);
    if (parted.length === 0) continue;
    joinGroups(samples, parted, byCodePoint);
    const finding = `${sheet}: the column ${quoted(heading)} has ${counted(parted.length, "patient")} in several groups`;
    const [naming, keeping] = [heading, "group"].map((name) => option("column", asArgument(`group=${name}`)));
    if (groupsIn(samples) >= persons.length / 2) {
      warnings.push(`${finding}, which were joined, as ${naming} would. ${keeping} keeps them apart.`);
      continue;
    }
    const problem =
      `${finding}. Give the same command again with one of:` +
      `\n    ${naming}  to hold out whole patients` +
      `\n    ${keeping}  if that column does not name patients`;
    return { warnings, problems: [problem] };
  }
  return { warnings, problems: [] };
}
