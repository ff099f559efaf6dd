// What can follow a finished run: another threshold, a test on other images, and a study.
import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Column } from "../../../src/data/tables/columns.js";
import { InputError } from "../../../src/errors.js";
import { counted, formatDuration, quoted } from "../../../src/phrases.js";
import { percent } from "../../../src/report/wording.js";
import { controlName } from "../../controls.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { folderNameIn, folderOf, renamed } from "../data/folder.js";
import { SheetPreview } from "../data/gallery.js";
import { ColumnQuestions } from "../data/questions.js";
import { ReadingFields, SourceField } from "../data/reading-fields.js";
import { FolderReading } from "../data/reading.js";
import { DecisionFields } from "../setup/decision-fields.js";
import { usualSettings } from "../setup/model-fields.js";
import { sizeOf, StudyFields, type StudyForm as StudyAnswers, studyOf } from "../setup/study-fields.js";
import { cannotStartJob, jobs, runJob } from "../train/activity.js";
import { filesOfRun, foldersAtHand, foldersOfRun, keepFolder } from "../train/run-folders.js";
import { startRun, storeChanged } from "../train/runs.js";
import { bind, Button, Checkbox, Form } from "../ui/controls.js";
import { DeclaredFields } from "../ui/declared-fields.js";
import { PickButton } from "../ui/files.js";
import { useAttempt } from "../ui/hooks.js";
import { Fold, Notice } from "../ui/parts.js";

const NOT_FOR_TESTS: Column[] = ["paired", "paired_box", "split"];
/** A model that cannot take the run's objective is refused, so a study may be given another. */
const OBJECTIVE = usualSettings.filter(({ name }) => name === "alignment");

export function ThresholdForm({ run }: { run: RunState }): VNode {
  const [error, attempt] = useAttempt();
  const decision = useSignal(run.decision);
  const apply = async (): Promise<void> => {
    if (!decision.value.positive) throw new InputError("Choose the class to find first.");
    const request = { files: await filesOfRun(run), decision: decision.value };
    await runJob("Setting the threshold", (tell) =>
      jobs.continueRun(run.id, request, tell).finally(storeChanged),
    );
  };
  return (
    <Form id="decision-form" onSubmit={attempt(apply)}>
      <p id="decision-facts" role="status">
        {describeDecision(run)} A threshold is never chosen on the images that test it.
      </p>
      <DecisionFields decision={decision} classes={run.outline?.classes ?? []} />
      <Notice id="decision-error" text={error} />
      <div class="row">
        <Button id="apply-decision" off={cannotStartJob.value}>
          Apply
        </Button>
      </div>
    </Form>
  );
}

function describeDecision({ study, decision: { positive, threshold: rule }, results }: RunState): string {
  if (positive && study && rule !== undefined)
    return `Each model has a threshold of its own for ${quoted(positive)}.`;
  const { threshold, validation } = results?.decision ?? {};
  if (!positive || threshold === undefined) return "The likeliest class is the answer.";
  const { sensitivity = null, specificity = null } = validation ?? {};
  const rates =
    sensitivity !== null && specificity !== null
      ? ` In validation, that gives a sensitivity of ${percent(sensitivity)} and a specificity of ${percent(specificity)}.`
      : "";
  return `The answer is ${quoted(positive)} once its probability reaches ${percent(threshold)}.${rates}`;
}

export function TestForm({ run }: { run: RunState }): VNode {
  const [error, attempt] = useAttempt();
  const chosen = useSignal<FolderReading>();
  const { source } = run;
  const { split, paired, ...column } = source.column ?? {};
  const like = { ...source, column };

  const offerOwnFolder = async (): Promise<void> => {
    const folder = (await foldersAtHand(run)).find(({ name }) => name === folderNameIn(source));
    const contents = folder && (await jobs.contentsOf(folder.files));
    const sheets = contents?.sheets.filter(
      ({ path, locators }) => !source.data.includes(path) && locators.length > 0,
    );
    if (folder && sheets?.length) chosen.value ??= new FolderReading(folder, { ...contents!, sheets }, like);
  };
  useEffect(attempt(offerOwnFolder), []);

  const take = async (files: PickedFile[]): Promise<void> => {
    const picked = folderOf(files);
    // The report reads both folders, which may differ and yet share a name.
    const folder = picked.name === folderNameIn(source) ? renamed(picked, `${picked.name} (test)`) : picked;
    const { sheets, folders } = await jobs.contentsOf(folder.files);
    // The sheet that is likeliest to be for training is the least likely here.
    chosen.value = new FolderReading(folder, { sheets: sheets.toReversed(), folders }, like);
  };
  const reading = chosen.value;
  const score = async (): Promise<void> => {
    const { folder, choice } = reading!;
    await runJob("Scoring", async (tell) => {
      await jobs.scoreRun(run.id, choice.value, folder.files, tell);
      keepFolder(run, folder);
      await storeChanged();
      document.getElementById("result")?.scrollIntoView();
    });
  };

  return (
    <Form id="test-form" onSubmit={attempt(score)}>
      <div class="row">
        <PickButton id="test-folder" folder onPick={attempt(take)}>
          Choose their folder
        </PickButton>
        <p id="test-facts" class="hint" role="status">
          {reading
            ? `${reading.folder.name} has ${counted(reading.folder.files.length, "file")}.`
            : "Labelled images of patients that the model has not seen."}
        </p>
      </div>
      {reading && (
        <div key={reading} class="stack">
          <div class="fields">
            <SourceField reading={reading} />
          </div>
          {reading.sheets.map((sheet) => (
            <SheetPreview sheet={sheet} />
          ))}
          <ColumnQuestions reading={reading} passedOver={NOT_FOR_TESTS} />
          <Fold title="How the folder is read">
            <Checkbox {...bind(reading.choice, "cropped")} label={controlName("cropped")} />
            <ReadingFields reading={reading} passedOver={[...NOT_FOR_TESTS, ...reading.doubts]} />
          </Fold>
        </div>
      )}
      <Notice id="test-error" text={error} />
      <div class="row">
        <Button id="score" primary off={cannotStartJob.value || !reading?.isAnswered}>
          Test the model
        </Button>
      </div>
    </Form>
  );
}

export function StudyForm({ run }: { run: RunState }): VNode {
  const [error, attempt] = useAttempt();
  // A study tests every patient once, so the share that was drawn for this run's test goes back in.
  const [form, settings] = [useSignal<StudyAnswers>({}), useSignal({ ...run.settings, test: undefined })];
  const { id, name, source, synthetic, shortcuts, test, decision, log } = run;
  const { models, runs } = sizeOf(form.value);
  const seconds = log.reduce((sum, epoch) => sum + epoch.seconds, 0);
  const start = async (): Promise<void> => {
    const design = studyOf(form.value, settings.value);
    const request = { name: `${name}, study`, source, synthetic, shortcuts, test, decision, ...design };
    await startRun(request, await foldersOfRun(run), { ofRun: id });
  };
  return (
    <Form id="study-form" onSubmit={attempt(start)}>
      <p>A study trains several models with these settings, so that every patient is tested once.</p>
      <StudyFields form={form} settings={settings.value} />
      {form.value.compared === "models" && <DeclaredFields of={OBJECTIVE} values={settings} />}
      <Notice id="study-error" text={error} />
      <div class="row start">
        <Button id="start-study" primary off={cannotStartJob.value}>
          Start the study
        </Button>
        <p id="study-time" class="hint" role="status">
          Going by this run, training {counted(models, "model")} takes about {formatDuration(runs * seconds)}.
        </p>
      </div>
    </Form>
  );
}
