import { zipSync } from "fflate";
import type { RunState } from "../../worker/jobs/run-state.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { byId, download } from "../dom.js";
import { heldText } from "../engine.js";
import { reportingTo } from "../messages.js";
import { Form } from "./form.js";
import { noteItems } from "./parts.js";
import type { RunContext } from "./run-view.js";
import { unseenSyntheticImages } from "./synthetic-samples.js";

export type PredictWith = (model: PickedFile[], images?: PickedFile[]) => void;

/** The files that a run gives: its report, its predictions, its model and its predictor. */
export class SaveStep {
  private readonly reportForm = new Form("report-form");
  private readonly predictorForm = new Form("predictor-form");
  /** The last report, so that its tables need not be computed again. */
  private report?: { of: string; files: PickedFile[] };

  constructor(
    private readonly context: RunContext,
    predictWith: PredictWith,
  ) {
    const { jobs } = context.activity;
    const guarded = (work: (run: RunState) => Promise<void>): (() => void) =>
      reportingTo("save-error")(() => work(context.run()));
    this.reportForm.onSubmit(
      guarded(async (run) => {
        const page = (await this.reportOf(run))?.find(({ path }) => path === "report.html");
        if (page) download(`${run.name} report.html`, page.blob);
      }),
    );
    byId("save-tables").onclick = guarded(async (run) => {
      const files = await this.reportOf(run);
      if (files) download(`${run.name} report.zip`, await zipOf("report", files));
    });
    byId("save-predictions").onclick = guarded(async ({ id, name }) => {
      const files = await jobs.predictionFiles(id);
      if (files.length === 1) download(`${name} predictions.csv`, files[0].blob);
      else download(`${name} predictions.zip`, await zipOf("predictions", files));
    });
    this.predictorForm.onSubmit(guarded((run) => this.savePredictor(run)));
    byId("save-model").onclick = guarded(async ({ id, name }) =>
      download(`${name} model.zip`, await zipOf("model", await jobs.modelFiles(id))),
    );
    byId("try-model").onclick = guarded(async ({ id, synthetic }) =>
      predictWith(await jobs.modelFiles(id), synthetic ? await unseenSyntheticImages() : undefined),
    );
  }

  /** What was written of one run's data must not get onto another's card. */
  reset(): void {
    for (const { element } of [this.reportForm, this.predictorForm]) element.reset();
    byId("predictor-notes").replaceChildren();
  }

  /** One model can be saved from its first epoch on. A study has results only once it has finished. */
  show({ study, results, log }: RunState): void {
    byId("save-step").hidden = study ? !results : log.length === 0;
    this.predictorForm.element.hidden = !!study;
    byId("save-predictions").hidden = !(study || results?.heldOut || results?.tested);
  }

  private async reportOf(run: RunState): Promise<PickedFile[] | undefined> {
    const { activity, folders } = this.context;
    const [shows, by] = [this.reportForm.text("shows"), this.reportForm.text("by")];
    const choice = { images: shows === "images", anonymous: shows === "nothing", by: by ? [by] : [] };
    const of = JSON.stringify([run, choice]);
    if (this.report?.of === of) return this.report.files;
    const images = await folders.files(run);
    const files = await activity.run("Writing the report", (tell) =>
      activity.jobs.reportFiles(run.id, choice, images, tell),
    );
    this.report = files && { of, files };
    return files;
  }

  private async savePredictor({ id, name }: RunState): Promise<void> {
    const { activity } = this.context;
    const [imageKind, trainedOn, anonymous] = ["imageKind", "trainedOn", "anonymous"].map(
      (control) => this.predictorForm.text(control)?.trim() || undefined,
    );
    const card = { imageKind, trainedOn, anonymous: !!anonymous };
    const notes = byId("predictor-notes");
    notes.replaceChildren();
    const page = await activity.run(
      "Writing the predictor",
      (tell) => activity.jobs.predictorFile(id, card, heldText("predictor-page"), tell),
      (event) => event.kind === "note" && notes.append(...noteItems([event.text])),
    );
    if (page) download(`${name} predictor.html`, page);
  }
}

async function zipOf(folder: string, files: PickedFile[]): Promise<Blob> {
  const entries: Record<string, Uint8Array> = {};
  for (const { path, blob } of files) entries[`${folder}/${path}`] = new Uint8Array(await blob.arrayBuffer());
  // Weights hardly compress.
  return new Blob([zipSync(entries, { level: 0 })], { type: "application/zip" });
}
