import { proxy, type Remote } from "comlink";
import { formatDuration } from "../../../src/phrases.js";
import type { Jobs } from "../../worker/jobs/main.js";
import type { Listener, PageEvent } from "../../worker/jobs/session.js";
import { byId, setText } from "../dom.js";

/** Runs one job at a time, and shows it in a bar that stays in view, with Pause and Stop. */
export class Activity {
  /** Told of every job's events, and of nothing once a job has ended. */
  watch: (event?: PageEvent) => void = () => {};
  private state: "working" | "paused" | "stopping" = "working";
  private headline = "";
  private epochs = 0;
  /** Which of a study's models is training, and how many come after it. */
  private model = { title: "", later: 0 };
  private readonly bar = byId<HTMLProgressElement>("activity-progress");

  constructor(readonly jobs: Remote<Jobs>) {
    byId("pause").onclick = () => {
      this.state = this.state === "paused" ? "working" : "paused";
      this.render();
      void jobs.setPaused(this.state === "paused");
    };
    byId("stop").onclick = () => {
      this.state = "stopping";
      this.render();
      void jobs.stopJob();
    };
    addEventListener("beforeunload", (event) => byId("activity").hidden || event.preventDefault());
  }

  /** Gives nothing if the user stops it. */
  async run<T>(
    title: string,
    job: (tell: Listener) => Promise<T>,
    listen?: Listener,
  ): Promise<T | undefined> {
    const opener = document.activeElement as HTMLElement;
    [this.state, this.model] = ["working", { title: "", later: 0 }];
    this.begin(title);
    this.setBusy(true);
    byId("activity-status").focus({ preventScroll: true });
    const tell = (event: PageEvent): void => {
      this.show(event);
      this.watch(event);
      listen?.(event);
    };
    try {
      return await job(proxy(tell));
    } catch (error) {
      if ((error as Error).name !== "AbortError") throw error;
      return undefined;
    } finally {
      const hasFocus = byId("activity").contains(document.activeElement);
      this.setBusy(false);
      this.watch();
      if (hasFocus) (opener.checkVisibility() ? opener : byId("run-name")).focus({ preventScroll: true });
    }
  }

  private setBusy(busy: boolean): void {
    byId("activity").hidden = !busy;
    for (const control of document.querySelectorAll<HTMLButtonElement>("[data-job]")) control.disabled = busy;
  }

  private show(event: PageEvent): void {
    if (event.kind === "checked") this.begin("Drawing the images and timing a training step");
    if (event.kind === "run") this.epochs = event.recipe.epochs;
    if (event.kind === "saved" && event.run.models) {
      const { done, total } = event.run.models;
      this.model = { title: `Model ${Math.min(done + 1, total)} of ${total}: `, later: total - done - 1 };
    }
    if (event.kind === "progress") this.begin(event.activity, event.done / event.total);
    if (event.kind === "step") this.showStep(event);
  }

  private showStep({ epoch, step, steps, loss, speed }: PageEvent & { kind: "step" }): void {
    const { epochs, model } = this;
    const done = (epoch - 1 + step / steps) / epochs;
    this.begin(`${model.title}Epoch ${epoch} of ${epochs}`, done);
    if (!speed || done === 1) return;
    const seconds = speed.secondsLeft * (1 + model.later / (1 - done));
    setText("activity-detail", `About ${formatDuration(seconds)} left. Loss ${loss.toFixed(3)}.`);
  }

  /** With no share that is `done`, the bar only moves to and fro. */
  private begin(headline: string, done?: number): void {
    this.headline = headline;
    if (done && done < 1) this.bar.value = done;
    else this.bar.removeAttribute("value");
    setText("activity-detail", "Keep this tab open.");
    this.render();
  }

  private render(): void {
    const { state } = this;
    setText("activity-status", { working: this.headline, paused: "Paused", stopping: "Stopping" }[state]);
    setText("pause", state === "paused" ? "Continue" : "Pause");
  }
}
