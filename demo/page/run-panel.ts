import { counted } from "../../src/phrases.js";
import { objectiveOf } from "../../src/train/objectives/index.js";
import { bestEpoch } from "../../src/train/run.js";
import type { SavedRun } from "../worker/saved-run.js";
import type { RunEvent } from "../worker/training.js";
import { drawCurves } from "./curves.js";
import { byId, element, percent, setText } from "./dom.js";
import { inPageTerms } from "./messages.js";
import { ResponsesPanel } from "./responses-panel.js";

type State = "idle" | "preparing" | "training" | "paused" | "stopping";

const NOT_STORED = "This browser would not store the run, so a reload loses it. Download the model first.";

/** Shows a run: its state, the buttons that apply, its figures and its curves. */
export class RunPanel {
  run?: SavedRun;
  private state: State = "idle";
  private activity = "";
  private lasting = true;
  private readonly responses = new ResponsesPanel();
  private readonly bar = byId<HTMLProgressElement>("run-progress");

  constructor() {
    new ResizeObserver(() => requestAnimationFrame(() => this.drawCurves())).observe(byId("train"));
  }

  showRun(run: SavedRun | undefined): void {
    this.run = run;
    if (!run?.log.length) this.responses.clear();
    for (const id of ["batch-loss", "speed"]) byId(id).textContent = "";
    this.render();
    this.drawCurves();
  }

  setState(state: State): void {
    this.state = state;
    if (state === "preparing") this.activity = "Preparing";
    this.render();
  }

  /** Says whether the run is now paused. */
  togglePause(): boolean {
    this.setState(this.state === "paused" ? "training" : "paused");
    return this.state === "paused";
  }

  show(event: RunEvent): void {
    switch (event.kind) {
      case "progress":
        this.activity = event.activity;
        if (this.state === "preparing" || event.done > 0) this.bar.value = event.done / event.total;
        break;
      case "step":
        this.showProgress(event);
        break;
      case "saved":
        this.lasting = event.lasting;
        if (this.state === "preparing") {
          [this.state, this.activity] = ["training", "Compiling kernels"];
          this.bar.value = event.run.log.length / event.run.recipe.epochs;
          return this.showRun(event.run);
        }
        this.run = event.run;
        this.drawCurves();
        break;
      case "responses":
        return this.responses.add(event.responses);
    }
    this.render();
  }

  private showProgress({
    epoch,
    step,
    steps,
    loss,
    imagesPerSecond,
    secondsLeft,
  }: RunEvent & { kind: "step" }): void {
    const { epochs } = this.run!.recipe;
    this.activity = `Epoch ${epoch} of ${epochs}`;
    this.bar.value = (epoch - 1 + step / steps) / epochs;
    byId("batch-loss").textContent = loss.toFixed(3);
    byId("speed").textContent = imagesPerSecond?.toFixed(imagesPerSecond < 100 ? 1 : 0) ?? "";
    byId("time-left").textContent = secondsLeft === undefined ? "" : clock(secondsLeft);
  }

  private render(): void {
    const { run, state } = this;
    const [idle, underWay] = [state === "idle", state === "training" || state === "paused"];
    const done = run?.log.length ?? 0;
    const visible = {
      welcome: idle && !run,
      run: !idle || run,
      pause: underWay,
      stop: underWay || state === "preparing",
      resume: idle && run && done < run.recipe.epochs,
      "download-model": done > 0,
      "try-model": done > 0,
      discard: idle,
    };
    const focused = document.activeElement as HTMLElement;
    for (const [id, shows] of Object.entries(visible)) byId(id).hidden = !shows;
    byId<HTMLFieldSetElement>("setup-fields").disabled = !idle;
    // If the focused button has just been hidden, the keyboard focus would be lost.
    if (focused.matches("#train :is(button[hidden], :disabled)")) byId("run-status").focus();

    setText("run-status", this.headline());
    setText("pause", state === "paused" ? "Continue" : "Pause");
    setText("resume", run?.path ? `Resume on ${run.path.split("/")[0]}` : "Resume");
    if (idle) [this.bar.value, byId("time-left").textContent] = [done / (run?.recipe.epochs ?? 1), ""];
    // Once training is over, the score that counts is that of the model which was kept.
    const { validation } = (idle && run && done > 0 ? bestEpoch(run.log, run.recipe) : run?.log.at(-1)) ?? {};
    setText("accuracy", validation ? percent(validation.accuracy) : "");
    byId("run-notes").replaceChildren(...this.notes().map((note) => element("li", {}, note)));
  }

  private headline(): string {
    const { run, state } = this;
    if (state === "paused") return "Paused";
    if (state === "stopping") return "Stopping";
    if (state !== "idle" || !run) return this.activity;
    const [done, total] = [run.log.length, run.recipe.epochs];
    return done < total
      ? `Stopped after ${done} of ${counted(total, "epoch")}`
      : `Trained for ${counted(done, "epoch")}`;
  }

  private notes(): string[] {
    if (!this.run) return [];
    const { summary, notes, log, recipe } = this.run;
    const kept = log.at(-1)?.validation
      ? [
          `The model kept is that of epoch ${bestEpoch(log, recipe).epoch}, which had the lowest validation loss.`,
        ]
      : [];
    return [summary, ...notes.map(inPageTerms), ...kept, ...(this.lasting ? [] : [NOT_STORED])];
  }

  private drawCurves(): void {
    byId("curves").hidden = !this.run;
    if (!this.run) return;
    const { log, recipe } = this.run;
    const losses = objectiveOf(recipe).terms.map((name) => ({
      name,
      values: log.map(({ losses }) => losses[name]),
    }));
    const scores = (["accuracy", "auc", "loss"] as const).map((name) => ({
      name: name === "auc" ? "AUC" : name,
      values: log.map(({ validation }) => validation?.[name] ?? NaN),
    }));
    byId("validation-card").hidden = log.length > 0 && !log[0].validation;
    drawCurves(byId("loss-curves"), losses, recipe.epochs);
    drawCurves(byId("validation-curves"), scores, recipe.epochs);
  }
}

function clock(seconds: number): string {
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const [first, ...others] = seconds < 3600 ? parts.slice(1) : parts;
  return [first, ...others.map((part) => String(part).padStart(2, "0"))].join(":");
}
