import type { DecisionOptions } from "../../../src/evaluate/operating-point.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import { byId, element, setText } from "../dom.js";
import { reportingTo } from "../messages.js";
import { onPick } from "../picking.js";
import type { Activity } from "./activity.js";
import { DecisionStep } from "./decision-step.js";
import { folderOf } from "./folder.js";
import type { StartRun } from "./new-run.js";
import { noteItems } from "./parts.js";
import { ResponsesPanel } from "./responses-panel.js";
import { factsOf, notesOf, statusOf } from "./run-facts.js";
import type { RunFolders } from "./run-folders.js";
import { type PredictWith, SaveStep } from "./save-step.js";
import { TestStep } from "./test-step.js";
import { showTraining } from "./training-panel.js";

/** What the steps of a run's screen work with. */
export interface RunContext {
  /** The one on show. */
  run(): RunState;
  activity: Activity;
  folders: RunFolders;
  startRun: StartRun;
  resume(run: RunState, decision?: DecisionOptions): Promise<void>;
  remove(run: RunState): Promise<void>;
}

/** One run: its data and settings, its training, and the steps that follow. */
export class RunView {
  readonly responses = new ResponsesPanel();
  private readonly decision: DecisionStep;
  private readonly test: TestStep;
  private readonly save: SaveStep;
  private shown?: RunState;

  constructor(
    private readonly context: RunContext,
    predictWith: PredictWith,
  ) {
    this.decision = new DecisionStep(context);
    this.test = new TestStep(context);
    this.save = new SaveStep(context, predictWith);
    const guarded = reportingTo("run-error");
    byId("resume").onclick = guarded(() => context.resume(context.run()));
    byId("delete-run").onclick = guarded(() => context.remove(context.run()));
    onPick(
      "run-folder",
      guarded((files) => context.folders.supply(context.run(), folderOf(files))),
    );
    new ResizeObserver(() => requestAnimationFrame(() => this.shown && showTraining(this.shown))).observe(
      byId("train"),
    );
  }

  show(run: RunState, underWay: boolean): void {
    if (run.id !== this.shown?.id) this.reset();
    const missing = this.context.folders.missing(run);
    setText("run-name", run.name);
    setText("run-status", statusOf(run, underWay));
    byId("resume").hidden = underWay || !!run.results;
    byId("folder-needed").hidden = !missing;
    setText(
      "folder-request",
      `Images are never stored. To go on or to write a report, choose the folder ${missing} again.`,
    );
    // What the user is choosing in the steps stays, unless the run has changed.
    if (run === this.shown) return;
    this.shown = run;
    const facts = factsOf(run).flatMap(([title, text]) => [
      element("dt", {}, title),
      element("dd", {}, text),
    ]);
    byId("run-facts").replaceChildren(...facts);
    byId("run-notes").replaceChildren(...noteItems(notesOf(run)));
    showTraining(run);
    byId("decision-form").hidden = byId("test-step").hidden = !run.results;
    if (run.results) for (const step of [this.decision, this.test]) step.show(run);
    this.save.show(run);
  }

  private reset(): void {
    this.responses.clear();
    this.test.reset();
    this.save.reset();
    for (const notice of byId("run").querySelectorAll(".notice")) notice.textContent = "";
  }
}
