// A sheet is read as the model's own was, as far as it has the same columns.
import { option } from "../../errors.js";
import { listed } from "../../phrases.js";
import { headingKey, nameKey, tidy } from "../labels.js";
import type { ListOptions } from "../reading.js";
import { boxHeadings, NO_BOX } from "./box-columns.js";
import type { Column } from "./columns.js";
import { positionOf, type Table } from "./table.js";

/** The options with what the model learnt, and a line that says what that added. */
export function withLearntColumns(
  table: Table,
  options: ListOptions,
): { options: ListOptions; readings: string[] } {
  const { learnt = {}, columns: given = {} } = options;
  const has = (heading: string): boolean => positionOf(table, heading) !== undefined;
  const isFree = (role: Column, heading: string): boolean =>
    !given[role] &&
    !Object.values(given).some((taken) => headingKey(taken) === headingKey(heading)) &&
    !(role === "label" && options.oneHot) &&
    !(role === "group" && (options.groupFrom ?? options.independent));
  const columns = (Object.entries(learnt.columns ?? {}) as [Column, string][]).filter(
    ([role, heading]) =>
      isFree(role, heading) &&
      (role === "box" && heading === NO_BOX ? true : (boxHeadings(heading) ?? [heading]).every(has)),
  );
  const oneHot = !options.oneHot && !given.label && learnt.oneHot?.every(has) ? learnt.oneHot : undefined;
  const [condition] = Object.entries(options.pairedWhen ? {} : (learnt.pairedWhen ?? {}));
  const isMet = ([heading, value]: [string, string]): boolean =>
    has(heading) &&
    table.rows.some(
      ({ cells }) => nameKey(tidy(cells[positionOf(table, heading)!] ?? "")) === nameKey(value),
    );
  const pairedWhen = condition && isMet(condition) ? learnt.pairedWhen : undefined;
  const taken = listed([
    ...columns.map(([role, heading]) => option("column", `${role}=${heading}`)),
    oneHot && option("oneHot", oneHot.join()),
    pairedWhen && option("pairedWhen", condition.join("=")),
  ]);
  if (!taken) return { options, readings: [] };
  return {
    options: {
      ...options,
      columns: { ...Object.fromEntries(columns), ...given },
      ...(oneHot && { oneHot }),
      ...(pairedWhen && { pairedWhen }),
    },
    readings: [`Read ${table.sheets[0].name} as the model's own sheet was read, with ${taken}.`],
  };
}
