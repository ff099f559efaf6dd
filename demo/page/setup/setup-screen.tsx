// From a picked folder to a run: what the check found, the choice of model, and Start.
import type { VNode } from "preact";
import { INFERRED_FROM } from "../../../src/data/groups/grouping.js";
import { looksLikePatient } from "../../../src/data/groups/patient-columns.js";
import { counted, formatDuration } from "../../../src/phrases.js";
import { FEW_GROUPS } from "../../../src/train/auto.js";
import { controlName } from "../../controls.js";
import { cannotStartJob } from "../train/activity.js";
import { bind, Button, Checkbox, Checkboxes, Form, TextField } from "../ui/controls.js";
import { DropArea, PickButton } from "../ui/files.js";
import { useAttempt } from "../ui/hooks.js";
import { Fold, Notice } from "../ui/parts.js";
import { CheckCard } from "./check-card.js";
import { DecisionFields } from "./decision-fields.js";
import { type Draft, takeFolder } from "./draft.js";
import { type LiveCheck, useLiveCheck } from "./live-check.js";
import { ModelChoices, SettingsFields } from "./model-fields.js";
import { sizeOf, StudyFields } from "./study-fields.js";

export function SetupScreen({ draft }: { draft: Draft }): VNode {
  const [error, attempt] = useAttempt();
  const check = useLiveCheck(draft);
  const { name, files } = draft.reading.folder;
  return (
    <DropArea id="new-run" class="stack" onDrop={takeFolder}>
      <div class="row spread">
        <div>
          <h1 tabIndex={-1} dir="auto">
            {name}
          </h1>
          <p id="data-facts" class="lead">
            {draft.synthetic
              ? "Generated pairs. Nothing in them comes from a patient."
              : counted(files.length, "file")}
          </p>
        </div>
        <PickButton id="data-folder" folder onPick={attempt(takeFolder)}>
          Choose another folder
        </PickButton>
      </div>
      <Notice text={error} />
      <CheckCard draft={draft} check={check} />
      <TrainCard draft={draft} check={check} />
    </DropArea>
  );
}

function TrainCard({ draft, check }: { draft: Draft; check: LiveCheck }): VNode {
  const [error, attempt] = useAttempt();
  const { findings } = check;
  // Start does not wait for a check of changed settings, since training makes the same checks itself.
  const isRefused =
    !findings ||
    !check.isOfData ||
    (check.isCurrent && findings.problems.length > 0) ||
    !draft.reading.isAnswered;
  const otherColumns = Object.keys(check.samples?.[0]?.columns ?? {}).filter(
    (name) => name !== INFERRED_FROM && !looksLikePatient(name),
  );
  const isSmall = findings && findings.groups < FEW_GROUPS;
  const advice = isSmall
    ? "With so little data, one test says little, so this is the better choice."
    : "Best for a paper.";
  return (
    <div class="card">
      <Form id="setup" onSubmit={attempt(() => draft.start(findings!.shortcuts))}>
        <h2 data-step="2" tabIndex={-1}>
          Choose a model
        </h2>
        <ModelChoices model={draft.model} />
        <Checkbox
          {...bind(draft.answers, "isStudy")}
          label={`Cross-validate: train several models, so that every patient is tested once. ${advice}`}
        />
        {draft.answers.value.isStudy && <StudyFields form={draft.study} settings={draft.settings} />}
        <Checkboxes
          {...bind(draft.changes, "covariate")}
          label={controlName("covariate")}
          choices={otherColumns}
        />
        <Fold id="more-settings" title="More settings">
          <div class="fields">
            <TextField {...bind(draft.answers, "name")} label="Name of this run" placeholder={draft.name} />
          </div>
          <DecisionFields decision={draft.decision} classes={Object.keys(findings?.classes ?? {})} />
          <SettingsFields draft={draft} decided={check.decided} />
        </Fold>
        <Notice id="setup-error" text={error || check.error} unasked={!error} />
        <div class="row start">
          <Button id="start" primary off={cannotStartJob.value || isRefused}>
            Start training
          </Button>
          <p id="time-needed" class="hint" role="status">
            {isRefused
              ? "Training can start once the images have passed the check."
              : timeNeeded(draft, check)}
          </p>
          {!isRefused && check.rehearse && (
            <Button id="time-it" off={cannotStartJob.value} onClick={check.rehearse}>
              Time it first
            </Button>
          )}
        </div>
      </Form>
    </div>
  );
}

function timeNeeded(draft: Draft, { findings, isCurrent, rehearse, error }: LiveCheck): string {
  if (rehearse) return "This computer offers no GPU, so training is slow.";
  if (!isCurrent || !findings?.estimate) return error ? "" : "Working out how long it will take…";
  const { models, runs } = draft.answers.value.isStudy ? sizeOf(draft.study.value) : { models: 1, runs: 1 };
  return `Training ${counted(models, "model")} takes about ${formatDuration(runs * findings.estimate.seconds)} on this computer.`;
}
