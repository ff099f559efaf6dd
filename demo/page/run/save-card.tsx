// What a user takes away from a run: its report, its predictions, its model and its predictor.
import { useSignal } from "@preact/signals";
import { zipSync } from "fflate";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { controlName } from "../../controls.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import type { PredictorChoice } from "../../worker/jobs/saving.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { heldText, lacksGpu } from "../engine.js";
import { predictWithRun } from "../predict/predict-view.js";
import { addImages, clearImages } from "../predict/predictions.js";
import { cannotStartJob, isBusy, jobs, runJob } from "../train/activity.js";
import { filesOfRun } from "../train/run-folders.js";
import { hasModel } from "../train/runs.js";
import { bind, Button, Checkbox, type Choice, Select, TextField } from "../ui/controls.js";
import { download } from "../ui/files.js";
import { useAttempt } from "../ui/hooks.js";
import { Fold, Notes, Notice } from "../ui/parts.js";

const SHOWN: Choice[] = [
  ["names", "file names, but no images"],
  ["nothing", "no image, name or id"],
];
const SAMPLE_IMAGES_TRIED = 6;

export function SaveCard({ run }: { run: RunState }): VNode | null {
  if (!hasModel(run) && (!run.results || run.running)) return null;
  return (
    <div id="save" class="two-columns">
      <ForPaper run={run} />
      {hasModel(run) && <ForUse run={run} />}
    </div>
  );
}

function ForPaper({ run }: { run: RunState }): VNode {
  const [error, attempt] = useAttempt();
  const form = useSignal<{ shows?: string; by?: string; reader?: string }>({});
  // The last report is kept, so that its tables need not be computed again.
  const last = useRef<{ of: string; files?: PickedFile[] }>(undefined);
  const { id, name, study, results } = run;

  const reportFiles = async (): Promise<PickedFile[] | undefined> => {
    const { shows, by, reader } = form.value;
    const choice = { images: !shows, anonymous: shows === "nothing", by, reader };
    const of = JSON.stringify([run, choice]);
    if (last.current?.of === of && last.current.files) return last.current.files;
    const images = await filesOfRun(run);
    last.current = {
      of,
      files: await runJob("Writing the report", (tell) => jobs.reportFiles(id, choice, images, tell)),
    };
    return last.current.files;
  };
  const saveReport = async (): Promise<void> => {
    const page = (await reportFiles())?.find(({ path }) => path === "report.html");
    if (page) download(`${name} report.html`, page.blob);
  };
  const saveTables = async (): Promise<void> => {
    const files = await reportFiles();
    if (files) await downloadZip(name, "report", files);
  };
  const savePredictions = async (): Promise<void> => {
    const files = await jobs.predictionFiles(id);
    if (files.length === 1) download(`${name} predictions.csv`, files[0].blob);
    else await downloadZip(name, "predictions", files);
  };

  return (
    <div id="report-form" class="card">
      <h2>Write it up</h2>
      <p class="hint">The report has every score, the figures, heat maps and a draft of the Methods.</p>
      <div class="row">
        <Button id="save-report" primary off={cannotStartJob.value} onClick={attempt(saveReport)}>
          Save the report
        </Button>
        <Button id="save-tables" off={cannotStartJob.value} onClick={attempt(saveTables)}>
          Tables and figures
        </Button>
        {(study || results?.heldOut || results?.tested) && (
          <Button id="save-predictions" onClick={attempt(savePredictions)}>
            Predictions
          </Button>
        )}
      </div>
      <Fold title="What the report holds">
        <Select {...bind(form, "shows")} label="It may show" empty="images and file names" choices={SHOWN} />
        <TextField {...bind(form, "by")} label="Also give results by column" placeholder="such as site" />
        <TextField
          {...bind(form, "reader")}
          label={controlName("reader")}
          placeholder="a column of the sheet"
        />
      </Fold>
      <Notice text={error} />
    </div>
  );
}

function ForUse({ run }: { run: RunState }): VNode {
  const [error, attempt] = useAttempt();
  const [card, notes] = [useSignal<PredictorChoice>({}), useSignal<string[]>([])];
  const { id, name } = run;

  const tryModel = async (): Promise<void> => {
    if (run.synthetic) clearImages();
    predictWithRun(run);
    if (!run.synthetic) return;
    const unseen = (await jobs.syntheticFolder()).files.filter(({ path }) => path.includes("/image/unseen"));
    await addImages(unseen.slice(0, SAMPLE_IMAGES_TRIED));
  };
  const savePredictor = async (): Promise<void> => {
    notes.value = [];
    const page = await runJob(
      "Writing the predictor",
      (tell) => jobs.predictorFile(id, card.value, heldText("predictor-page"), tell),
      (event) => event.kind === "note" && (notes.value = [...notes.value, event.text]),
    );
    if (page) download(`${name} predictor.html`, page);
  };
  const saveModel = async (): Promise<void> => downloadZip(name, "model", await jobs.modelFiles(id));

  return (
    <div id="predictor-form" class="card">
      <h2>Use it</h2>
      <p class="hint">The predictor is one file that classifies new images in a colleague's browser.</p>
      <div class="row">
        <Button id="try-model" primary off={lacksGpu.value} onClick={attempt(tryModel)}>
          Try it here
        </Button>
        <Button id="save-predictor" off={isBusy.value} onClick={attempt(savePredictor)}>
          Save the predictor
        </Button>
        <Button id="save-model" onClick={attempt(saveModel)}>
          Save the model
        </Button>
      </div>
      <Fold title="What the predictor's card says">
        <TextField
          {...bind(card, "imageKind")}
          label="Images that it takes"
          placeholder="such as close-ups of one mole"
        />
        <TextField
          {...bind(card, "trainedOn")}
          label="Where the data came from"
          placeholder="such as one clinic, 2024"
        />
        <Checkbox
          {...bind(card, "anonymous")}
          label="Leave out the numbers of training and validation images"
        />
      </Fold>
      <Notes id="predictor-notes" caution notes={notes.value} />
      <Notice text={error} />
    </div>
  );
}

async function downloadZip(runName: string, folder: string, files: PickedFile[]): Promise<void> {
  const entries: Record<string, Uint8Array> = {};
  for (const { path, blob } of files) entries[`${folder}/${path}`] = new Uint8Array(await blob.arrayBuffer());
  // Weights hardly compress.
  download(
    `${runName} ${folder}.zip`,
    new Blob([zipSync(entries, { level: 0 })], { type: "application/zip" }),
  );
}
