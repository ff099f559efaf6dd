import type { Remote } from "comlink";
import type { DecisionOptions } from "../../../src/evaluate/operating-point.js";
import type { Jobs } from "../../worker/jobs/main.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import type { Listener } from "../../worker/jobs/session.js";
import { byId } from "../dom.js";
import { explain } from "../messages.js";
import { Activity } from "./activity.js";
import type { HeldStart } from "./model-fields.js";
import { freeName, NewRun, type StartRun } from "./new-run.js";
import { RunFolders } from "./run-folders.js";
import { showRunList } from "./run-list.js";
import { RunView } from "./run-view.js";
import type { PredictWith } from "./save-step.js";

/** The list of runs, beside either one of them or the steps to a new one. */
export class TrainView {
  /** The newest first. */
  private runs: RunState[] = [];
  private shownId?: string;
  private trainingId?: string;
  private readonly activity: Activity;
  private readonly folders: RunFolders;
  private readonly newRun: NewRun;
  private readonly runView: RunView;

  constructor(
    private readonly jobs: Remote<Jobs>,
    predictWith: PredictWith,
  ) {
    const activity = (this.activity = new Activity(jobs));
    const folders = (this.folders = new RunFolders(activity));
    this.newRun = new NewRun(activity, this.startRun, this.isTaken);
    const { startRun, resume, remove } = this;
    this.runView = new RunView(
      { run: () => this.shown()!, activity, folders, startRun, resume, remove },
      predictWith,
    );
    activity.watch = (event) => {
      if (event?.kind === "saved") this.update(event.run);
      if (event?.kind === "responses" && this.trainingId === this.shownId)
        this.runView.responses.add(event.responses);
      if (!event) this.render();
    };
    byId("show-new-run").onclick = () => this.choose(undefined);
  }

  /** Shows the newest of the runs that earlier visits left. */
  async open(start: HeldStart | undefined, adapter: { software: boolean } | undefined): Promise<void> {
    this.newRun.model.offerStarts(start, !!adapter?.software);
    const refusal = await this.jobs.adoptReleasedRun().catch(explain);
    const { runs, problems } = await this.jobs.listRuns();
    byId("runs-error").textContent = [refusal ?? [], problems].flat().join("\n");
    [this.runs, this.shownId] = [runs, runs[0]?.id];
    this.render();
  }

  private readonly isTaken = (name: string): boolean => this.runs.some((run) => run.name === name);

  private readonly startRun: StartRun = (request, folders, start) => {
    const named = { ...request, name: freeName(request.name, this.isTaken) };
    const files = folders.flatMap(({ files }) => files);
    return this.train(
      (tell) => this.jobs.startRun(named, { files, start }, tell),
      (run) => {
        for (const folder of folders) this.folders.keep(run, folder);
        this.choose(run.id);
      },
    );
  };

  private readonly resume = async (run: RunState, decision?: DecisionOptions): Promise<void> => {
    const files = await this.folders.files(run);
    await this.train(
      (tell) => this.jobs.continueRun(run.id, { files, decision }, tell),
      () => this.render(),
    );
  };

  private readonly remove = async ({ id, name }: RunState): Promise<void> => {
    if (!confirm(`This deletes “${name}” and its model from this browser. Files that you have saved stay.`))
      return;
    await this.jobs.deleteRun(id);
    this.runs = this.runs.filter((run) => run.id !== id);
    this.choose(this.runs[0]?.id);
  };

  /** A failure before the run is under way goes to the caller's form, and a later one to the run's screen. */
  private async train(
    job: (tell: Listener) => Promise<void>,
    onBegun: (run: RunState) => void,
  ): Promise<void> {
    try {
      await this.activity.run("Preparing", job, (event) => {
        if (event.kind !== "saved" || this.trainingId) return;
        this.trainingId = event.run.id;
        onBegun(event.run);
      });
    } catch (error) {
      if (!this.trainingId) throw error;
      this.choose(this.trainingId);
      byId("run-error").textContent = explain(error);
    } finally {
      this.trainingId = undefined;
      this.render();
    }
  }

  private shown(): RunState | undefined {
    return this.runs.find(({ id }) => id === this.shownId);
  }

  private update(run: RunState): void {
    this.runs = [run, ...this.runs.filter(({ id }) => id !== run.id)].sort((a, b) => b.begun - a.begun);
    this.render();
  }

  private choose(id: string | undefined): void {
    this.shownId = id;
    this.render();
    this.newRun.suggestName();
    byId(id ? "run-name" : "new-run-title").focus();
  }

  private render(): void {
    const run = this.shown();
    byId("new-run").hidden = !!run;
    byId("run").hidden = !run;
    byId("show-new-run").hidden = !run;
    showRunList(this.runs, { shown: this.shownId, training: this.trainingId }, (id) => this.choose(id));
    if (run) this.runView.show(run, run.id === this.trainingId);
  }
}
