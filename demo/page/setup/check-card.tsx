// What the check found in a folder, with the questions that it leaves open.
import type { VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { Sample } from "../../../src/data/dataset.js";
import { groupingOf, inferredFrom, unknownPatientsWarnings } from "../../../src/data/groups/grouping.js";
import { describeNearDuplicates } from "../../../src/data/inspect.js";
import { counted, listed } from "../../../src/phrases.js";
import type { CheckResult } from "../../../src/workflows/check.js";
import { withinFolder } from "../data/folder.js";
import { Gallery, SheetPreview } from "../data/gallery.js";
import { ColumnQuestions, isLayoutDoubt, LayoutQuestion, PatientQuestion } from "../data/questions.js";
import { ReadingFields, SourceField } from "../data/reading-fields.js";
import { byItsPath } from "../data/reading.js";
import { inPageTerms } from "../messages.js";
import { splitOf } from "../run/run-facts.js";
import { isBusy } from "../train/activity.js";
import { bind, Button, Select } from "../ui/controls.js";
import { Fold, Notes, Notice } from "../ui/parts.js";
import { type Draft, NO_SHEET } from "./draft.js";
import type { LiveCheck } from "./live-check.js";

export function CheckCard({ draft, check }: { draft: Draft; check: LiveCheck }): VNode {
  const { reading } = draft;
  const { findings, samples = [], notes = [] } = check;
  const knowsPatients = useMemo(() => samples.length > 0 && groupingOf(samples) !== "unknown", [samples]);
  const example = useRef<string>(undefined);
  example.current ??= samples[0]?.image.path;
  // The question stays once it has been answered, so that the answer can be changed.
  const asksPatients = useRef(false);
  asksPatients.current ||= samples.length > 0 && !knowsPatients;
  const patientQuestion = example.current && <PatientQuestion reading={reading} example={example.current} />;
  // The question about patients stands in for the warning about them.
  const asked = unknownPatientsWarnings(samples);
  const problems = (reading.isAnswered && findings?.problems) || [];
  const spare = reading.sheets.length > 0 ? reading.spareSheets() : [];
  return (
    <div id="data-form" class="card">
      <h2 data-step="1" tabIndex={-1}>
        Look over the images
      </h2>
      <p id="check-summary" role="status" aria-busy={!check.isCurrent}>
        {check.isCurrent && findings && reading.isAnswered
          ? summaryOf(findings, samples, draft)
          : statusOf(draft, check)}
      </p>
      {reading.sheets.map((sheet) => sheet.headings.length > 0 && <SheetPreview sheet={sheet} />)}
      <ColumnQuestions reading={reading} />
      <LayoutQuestion key={reading.choice.value.data[0]} reading={reading} problems={problems} />
      {asksPatients.current && patientQuestion}
      <Notice
        id="check-problems"
        unasked
        text={problems
          .filter((each) => !isLayoutDoubt(each))
          .map(inPageTerms)
          .join("\n")}
      />
      {samples.length > 0 && (
        <Gallery samples={samples} files={reading.folder.files} knowsPatients={knowsPatients} />
      )}
      {findings && (
        <Notes
          id="check-warnings"
          caution
          notes={[...notes, ...findings.warnings.filter((each) => !asked.includes(each))]}
        />
      )}
      <div>
        <Fold id="reading-details" title="How the folder is read">
          {findings && <Notes id="check-notes" notes={detailsOf(findings)} />}
          <div class="fields">
            <SourceField reading={reading} />
            {spare.length > 0 && (
              <Select
                {...bind(draft.answers, "testOn")}
                value={draft.testSheet ?? NO_SHEET}
                label="Test the finished model on"
                choices={[[NO_SHEET, "no other sheet"], ...spare.map(({ path }) => byItsPath(path))]}
              />
            )}
          </div>
          {!asksPatients.current && patientQuestion}
          <ReadingFields
            reading={reading}
            passedOver={[...reading.doubts, ...(example.current ? ["group" as const] : [])]}
          />
        </Fold>
        {samples.length > 0 && (
          <Fold id="contact-details" title="What the model will see">
            <ContactSheet check={check} />
          </Fold>
        )}
      </div>
    </div>
  );
}

function ContactSheet({ check: { contactSheet, rehearse } }: { check: LiveCheck }): VNode {
  return (
    <>
      <p class="hint">
        A row is one image: first as it is scored, then as training varies it, beside its pair if it has one.
        Colours may look odd. Look for lesions that are cut off, and for rulers or text that give the class
        away.
      </p>
      <div id="contact-sheet" class="scrolls" tabIndex={0} role="group" aria-label="Contact sheet">
        {contactSheet && (
          <img src={contactSheet} alt="Some of the training images, as the model will see them" />
        )}
        {!contactSheet && (rehearse ? <Button onClick={rehearse}>Draw them</Button> : "Drawing them…")}
      </div>
    </>
  );
}

function statusOf({ reading }: Draft, { error, progress }: LiveCheck): string {
  if (!reading.isAnswered) return "The sheet could not be worked out. Please answer below.";
  if (error) return `The images could not be checked. ${error}`;
  return isBusy.value ? "The check waits for the job that is under way." : `Checking… ${progress ?? ""}`;
}

function summaryOf(findings: CheckResult, samples: Sample[], { testSheet, answers }: Draft): string {
  const { problems, skipped, pairs, groups, grouping, splits } = findings;
  if (problems.some(isLayoutDoubt)) return "The folders could not be worked out. Please answer below.";
  const usable = [
    counted(samples.length, samples[0]?.items ? "case" : "image"),
    groups > 0 && grouping !== "unknown" && ` of ${groups} patients or lesions`,
    " can be used",
    pairs > 0 && `, ${pairs} with a pair`,
    // A study draws folds in place of that split.
    splits && !answers.value.isStudy && `: ${splitOf(splits)}`,
  ];
  return [
    problems.length > 0 &&
      `${counted(problems.length, "problem")} to fix: mend the files and choose the folder again.`,
    `${usable.filter(Boolean).join("")}.`,
    grouping === "inferred" && `Patients were told apart by ${listed(inferredFrom(samples))}.`,
    skipped > 0 && `${skipped} skipped.`,
    testSheet && `The model will be tested on ${withinFolder(testSheet)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function detailsOf({ readings, duplicates, nearDuplicates }: CheckResult): string[] {
  return [
    ...readings,
    ...duplicates.map((places) => `The same image: ${places.join("; ")}`),
    ...nearDuplicates.map((pair) => `Nearly the same: ${describeNearDuplicates(pair)}`),
  ];
}
