import { InputError } from "../../../src/errors.js";
import { counted, formatDuration } from "../../../src/phrases.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import { byId, setText } from "../dom.js";
import { reportingTo } from "../messages.js";
import { onPick } from "../picking.js";
import { DataFields } from "./data-fields.js";
import { type Folder, folderNameIn, folderOf, renamed } from "./folder.js";
import { Form } from "./form.js";
import type { RunContext } from "./run-view.js";
import { scoresOf } from "./scores.js";
import { StudyFields } from "./study-fields.js";

/** A finished run's scores, and the two ways to more: a test set and a study. */
export class TestStep {
  private readonly testForm = new Form("test-form");
  private readonly data = new DataFields(this.testForm, ["paired", "paired_box", "split"]);
  private readonly studyForm = new Form("study-form");
  private readonly study = new StudyFields(this.studyForm);
  private readonly details = byId<HTMLDetailsElement>("test-details");

  constructor(private readonly context: RunContext) {
    const guarded = reportingTo("test-error");
    onPick(
      "test-folder",
      guarded((files) => this.take(folderOf(files))),
    );
    this.details.ontoggle = guarded(() => this.details.open && !this.data.folder && this.offerOwnFolder());
    this.testForm.onSubmit(guarded(() => this.score()));
    this.studyForm.onChange(() => this.showStudyTime());
    this.studyForm.onSubmit(reportingTo("study-error")(() => this.startStudy()));
  }

  /** Forgets what was chosen for another run. */
  reset(): void {
    this.details.open = byId<HTMLDetailsElement>("study-details").open = false;
    this.data.clear();
    setText("test-facts", "Labelled images of patients that the model has not seen.");
  }

  show(run: RunState): void {
    byId("scores").replaceChildren(...scoresOf(run));
    byId("study-details").hidden = !!run.study;
    this.study.follow(run.settings);
    this.showStudyTime();
  }

  /** If it has a sheet that was not trained on. */
  private async offerOwnFolder(): Promise<void> {
    const { activity, folders } = this.context;
    const run = this.context.run();
    const folder = await folders.own(run);
    if (!folder) return;
    const contents = await activity.jobs.contentsOf(folder.files);
    const sheets = contents.sheets.filter(({ path }) => !run.source.data.includes(path));
    if (sheets.length === 0) return;
    this.data.show(folder, { ...contents, sheets }, run.source);
    setText("test-facts", `Or use another sheet in ${folder.name}.`);
  }

  private async take(picked: Folder): Promise<void> {
    const { source } = this.context.run();
    // The report reads both folders, which may differ and yet share a name.
    const folder = picked.name === folderNameIn(source) ? renamed(picked, `${picked.name} (test)`) : picked;
    const { sheets, folders } = await this.context.activity.jobs.contentsOf(folder.files);
    // The sheet that is likeliest to be for training is the least likely here.
    this.data.show(folder, { sheets: sheets.toReversed(), folders }, source);
    setText("test-facts", `${picked.name} has ${counted(folder.files.length, "file")}.`);
  }

  private async score(): Promise<void> {
    const { activity, folders } = this.context;
    const [run, { folder }] = [this.context.run(), this.data];
    if (!folder) throw new InputError("Choose the test set's folder first.");
    const test = this.data.choice();
    await activity.run("Scoring", async (tell) => {
      await activity.jobs.scoreRun(run.id, test, folder.files, tell);
      folders.keep(run, folder);
      this.details.open = false;
    });
    byId("test-title").focus();
  }

  private showStudyTime(): void {
    const { models, runs } = this.study.size();
    const seconds = this.context.run().log.reduce((sum, epoch) => sum + epoch.seconds, 0);
    setText(
      "study-time",
      `Going by this run, training ${counted(models, "model")} takes about ${formatDuration(runs * seconds)}.${this.study.caveat()}`,
    );
  }

  private async startStudy(): Promise<void> {
    const run = this.context.run();
    const { id, name, source, synthetic, test, decision, settings, outline } = run;
    const { train = 1, validation = 0, test: heldOut = 0 } = outline?.samples ?? {};
    const choice = this.study.choice(settings, heldOut / (train + validation + heldOut));
    const request = { name: `${name}, study`, source, synthetic, test, decision, ...choice };
    await this.context.startRun(request, await this.context.folders.all(run), { ofRun: id });
  }
}
