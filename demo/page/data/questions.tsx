// What could not be worked out of a folder, asked in a clinician's words.
import type { ComponentChildren, VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Column } from "../../../src/data/tables/columns.js";
import { capitalised } from "../../../src/report/wording.js";
import { controlName } from "../../controls.js";
import { bind, Checkbox, Checkboxes, Select } from "../ui/controls.js";
import { NameParts } from "./name-parts.js";
import type { FolderReading } from "./reading.js";

/** No heading is a slash. */
const COLUMN_FOR_EACH = "/";
/** How the folder reader lists the layouts that it cannot choose between. */
const LAYOUT_LINE = /‹layout: (?:'(.*)'|(.*))› +if (.*)/g;

export function Question({ children }: { children: ComponentChildren }): VNode {
  return <div class="question">{children}</div>;
}

/** `passedOver` are the roles that this data has no use for. */
export function ColumnQuestions(props: { reading: FolderReading; passedOver?: Column[] }): VNode {
  const { reading, passedOver = [] } = props;
  const { choice, headings } = reading;
  const asks = (role: Column): boolean => reading.doubts.includes(role) && !passedOver.includes(role);
  const [label, { oneHot }] = [reading.column("label"), choice.value];
  const answerLabel = (answer: string | undefined): void => {
    label.onChange(answer === COLUMN_FOR_EACH ? undefined : answer);
    choice.value = { ...choice.value, oneHot: answer === COLUMN_FOR_EACH ? [] : undefined };
  };
  return (
    <>
      {asks("image") && (
        <Question>
          <Select
            {...reading.column("image")}
            label="Which column names the images?"
            empty="Choose…"
            choices={headings}
          />
        </Question>
      )}
      {asks("label") && (
        <Question>
          <Select
            name={label.name}
            label="Which column has the diagnosis that the model should learn?"
            empty="Choose…"
            choices={[...headings, [COLUMN_FOR_EACH, "There is a column for each diagnosis"]]}
            value={oneHot ? COLUMN_FOR_EACH : label.value}
            onChange={answerLabel}
          />
          {oneHot && (
            <Checkboxes
              name="oneHot"
              label="Tick the diagnoses' columns, which hold 1 or 0"
              choices={headings}
              value={oneHot}
              onChange={(ticked = []) => (choice.value = { ...choice.value, oneHot: ticked })}
            />
          )}
        </Question>
      )}
      {asks("paired") && (
        <Question>
          <Select
            {...reading.column("paired")}
            label="Does a column name a second image of the same lesion, such as an enhanced one?"
            empty="No"
            choices={reading.sheets[0].locators.map(({ heading }) => heading)}
          />
        </Question>
      )}
    </>
  );
}

export function isLayoutDoubt(problem: string): boolean {
  return problem.search(LAYOUT_LINE) >= 0;
}

/** It stays once it has been answered, so that the answer can be changed. */
export function LayoutQuestion({
  reading,
  problems,
}: {
  reading: FolderReading;
  problems: string[];
}): VNode | null {
  const asked = useRef<RegExpExecArray[]>([]);
  const doubt = problems.find(isLayoutDoubt);
  if (doubt) asked.current = [...doubt.matchAll(LAYOUT_LINE)];
  if (asked.current.length === 0) return null;
  const { value, onChange } = bind(reading.choice, "layout");
  return (
    <Question>
      <fieldset name="layoutQuestion" class="stack tight">
        <legend>The folders can be read in more than one way. Which is right?</legend>
        {asked.current.map(([, inQuotes, bare, words]) => {
          const layout = inQuotes?.replaceAll(String.raw`'\''`, "'") ?? bare;
          return (
            <label class="inline">
              <input
                type="radio"
                name="layoutAnswer"
                checked={value === layout}
                onChange={() => onChange(layout)}
              />
              {capitalised(words)}
            </label>
          );
        })}
      </fieldset>
    </Question>
  );
}

/** `example` is the path of one of the images. */
export function PatientQuestion({ reading, example }: { reading: FolderReading; example: string }): VNode {
  return (
    <Question>
      <div>
        <strong>{controlName("groupFrom")}</strong>
        <p class="hint">
          A test is fair only on patients that the model has never seen. While they are unknown, scores may be
          too high.
        </p>
      </div>
      {reading.headings.length > 0 && (
        <Select
          {...reading.column("group")}
          label="A column says so"
          empty={reading.found.group ?? "Choose…"}
          choices={reading.headings}
        />
      )}
      <NameParts {...bind(reading.choice, "groupFrom")} path={example} />
      <Checkbox {...bind(reading.choice, "independent")} label={controlName("independent")} />
    </Question>
  );
}
