// Shows what the check found.
import { describeNearDuplicates } from "../../../src/data/inspect.js";
import { counted } from "../../../src/phrases.js";
import type { CheckResult } from "../../../src/workflows/check.js";
import { byId, element, setText } from "../dom.js";
import { inPageTerms } from "../messages.js";
import { noteItems, tableOf } from "./parts.js";
import { splitOf } from "./run-facts.js";

const INVITATION = "It finds missing files, duplicates and conflicting labels before any training.";

export function showFindings(findings: CheckResult | undefined): void {
  byId("check-findings").hidden = !findings;
  setText("check-summary", findings ? summaryOf(findings) : INVITATION);
  setText("check-problems", findings?.problems.map(inPageTerms).join("\n") ?? "");
  if (!findings) return;
  const { classes, groupsByClass, readings, warnings, duplicates, nearDuplicates } = findings;
  const rows = Object.entries(classes).map(([name, count]) => [name, count, groupsByClass[name]]);
  byId("check-classes").replaceChildren(
    rows.length > 0 ? tableOf([["Class", "Images", "Groups"], ...rows]) : "",
  );
  byId("check-notes").replaceChildren(
    ...noteItems([
      ...readings,
      ...warnings,
      ...duplicates.map((places) => `The same image: ${places.join("; ")}`),
      ...nearDuplicates.map((pair) => `Nearly the same: ${describeNearDuplicates(pair)}`),
    ]),
  );
}

export function hideContactSheet(): void {
  byId("contact-sheet-part").hidden = true;
}

export function showContactSheet(png: Blob): void {
  // The page's security policy allows only images that are part of it.
  const reader = new FileReader();
  reader.onload = () => {
    const alt = "Some of the training images, as the model will see them";
    byId("contact-sheet").replaceChildren(element("img", { src: reader.result as string, alt }));
    byId("contact-sheet-part").hidden = false;
  };
  reader.readAsDataURL(png);
}

function summaryOf({ problems, samples, skipped, pairs, groups, splits }: CheckResult): string {
  return [
    problems.length > 0
      ? `${counted(problems.length, "problem")} to fix. Mend the files and choose the folder again, or change how it is read.`
      : "No problems.",
    `${counted(samples, "image")} can be used${pairs > 0 ? `, ${pairs} with a pair` : ""}, from ${counted(groups, "group")} (patients or lesions).`,
    skipped > 0 && `${skipped} skipped.`,
    splits && `That gives ${splitOf(splits)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
