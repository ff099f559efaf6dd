// One run: its result first, then what to do with it, and the details for those who open them.
import type { VNode } from "preact";
import type { RunState } from "../../worker/jobs/run-state.js";
import { folderOf } from "../data/folder.js";
import { cannotStartJob, isBusy } from "../train/activity.js";
import { missingFolder, supplyFolder } from "../train/run-folders.js";
import { deleteRun, ownRun, resumeRun } from "../train/runs.js";
import { Button } from "../ui/controls.js";
import { PickButton } from "../ui/files.js";
import { useAttempt } from "../ui/hooks.js";
import { Fold, Notes, Notice } from "../ui/parts.js";
import { StudyForm, TestForm, ThresholdForm } from "./next-steps.js";
import { ResultCard } from "./result-card.js";
import { cautionsOf, factsOf, statusOf } from "./run-facts.js";
import { SaveCard } from "./save-card.js";
import { ProgressCard, TrainingDetails } from "./training.js";

export function RunScreen({ run }: { run: RunState }): VNode {
  const [error, attempt] = useAttempt();
  const own = ownRun.value?.id === run.id ? ownRun.value : undefined;
  const [missing, isFinished] = [missingFolder(run), !!run.results && !run.running];
  return (
    <div id="run" class="stack">
      <div class="row spread">
        <div>
          <h1 id="run-name" tabIndex={-1} dir="auto">
            {run.name}
          </h1>
          <p id="run-status" class="lead">
            {statusOf(run)}
            {run.running && !own?.isActive && ", in another tab"}
          </p>
        </div>
        <div class="row">
          {!run.results && !run.running && (
            <Button id="resume" primary off={cannotStartJob.value} onClick={attempt(() => resumeRun(run))}>
              Resume
            </Button>
          )}
          <Button id="delete-run" off={isBusy.value || run.running} onClick={attempt(() => deleteRun(run))}>
            Delete
          </Button>
        </div>
      </div>
      {missing && !run.running && (
        <div id="folder-needed" class="callout row spread">
          <p>
            Images are never stored. To go on, to see mistakes or to write a report, choose {missing} again.
          </p>
          <PickButton
            id="run-folder"
            folder
            off={isBusy.value}
            onPick={attempt((files) => supplyFolder(run, folderOf(files)))}
          >
            Choose the folder
          </PickButton>
        </div>
      )}
      <Notice id="run-error" text={error || own?.error} />
      <Notes id="run-cautions" caution notes={cautionsOf(run)} />
      {isFinished ? <ResultCard run={run} /> : <ProgressCard run={run} />}
      <SaveCard run={run} />
      <div class="card folds">
        {isFinished && (
          <>
            <Fold id="decision-details" title="Set the model's threshold">
              <ThresholdForm run={run} />
            </Fold>
            <Fold id="test-details" title="Test it on other images">
              <TestForm run={run} />
            </Fold>
          </>
        )}
        {isFinished && !run.study && (
          <Fold id="study-details" title="Cross-validate, for a paper">
            <StudyForm run={run} />
          </Fold>
        )}
        <Fold id="training-details" title="Loss curves">
          <TrainingDetails run={run} responses={own?.responses ?? []} />
        </Fold>
        <Fold id="facts-details" title="Data and settings">
          <dl id="run-facts" class="facts">
            {factsOf(run).map(([title, text]) => (
              <>
                <dt>{title}</dt>
                <dd>{text}</dd>
              </>
            ))}
          </dl>
          <Notes id="run-notes" notes={run.notes} />
        </Fold>
      </div>
    </div>
  );
}
