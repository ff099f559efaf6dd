import { proxy, type Remote } from "comlink";
import { zipSync } from "fflate";
import type { Engine } from "../worker/main.js";
import type { PickedFile } from "../worker/picked-files.js";
import type { RunEvent } from "../worker/training.js";
import { byId, download } from "./dom.js";
import { reportingTo } from "./messages.js";
import { onPick } from "./picking.js";
import { RunPanel } from "./run-panel.js";
import { unseenSyntheticImages } from "./synthetic-samples.js";
import { TrainForm } from "./train-form.js";

const guarded = reportingTo("train-error");

/** Starts, pauses, stops and resumes the one run that this browser keeps. */
export class TrainView {
  private readonly form: TrainForm;
  private readonly panel = new RunPanel();
  /** The folder of the run on show, until a reload loses it. */
  private files?: PickedFile[];

  constructor(
    private readonly engine: Remote<Engine>,
    predictWith: (model: PickedFile[], images?: PickedFile[]) => void,
  ) {
    this.form = new TrainForm(engine);
    byId("setup").onsubmit = guarded((event: Event) => (event.preventDefault(), this.start()));
    byId("pause").onclick = guarded(() => engine.setPaused(this.panel.togglePause()));
    byId("stop").onclick = guarded(() => (this.panel.setState("stopping"), engine.stopRun()));
    byId("resume").onclick = guarded(() =>
      this.panel.run!.path && !this.files ? byId("resume-folder").click() : this.resume(this.files),
    );
    onPick(
      "resume-folder",
      guarded((files) => this.resume(files)),
    );
    byId("download-model").onclick = guarded(() => this.downloadModel());
    byId("try-model").onclick = guarded(async () => {
      predictWith(
        await engine.trainedModel(),
        this.panel.run!.path ? undefined : await unseenSyntheticImages(),
      );
    });
    byId("discard").onclick = guarded(async () => {
      if (!(await this.mayReplace())) return;
      await engine.discardRun();
      this.panel.showRun(undefined);
    });
  }

  /** Suits the form to the adapter, and shows the run that an earlier visit left. */
  open(adapter: { software: boolean } | undefined): void {
    if (adapter?.software) this.form.startFrom("tiny");
    guarded(async () => {
      const run = await this.engine.readSavedRun().finally(() => {
        byId<HTMLFieldSetElement>("setup-fields").disabled = false;
      });
      if (run) this.form.restore(run);
      this.panel.showRun(run);
    })();
  }

  private async start(): Promise<void> {
    const request = this.form.request();
    if (!(await this.mayReplace())) return;
    await this.follow(request.data?.files, (tell) => this.engine.startRun(request, tell));
  }

  private resume(files: PickedFile[] | undefined): Promise<void> {
    return this.follow(files, (tell) => this.engine.resumeRun(this.panel.run!.out, files, tell));
  }

  private async follow(
    files: PickedFile[] | undefined,
    train: (tell: (event: RunEvent) => void) => Promise<void>,
  ): Promise<void> {
    const tell = (event: RunEvent): void => {
      if (event.kind === "saved") this.files = files;
      this.panel.show(event);
    };
    this.panel.setState("preparing");
    try {
      await train(proxy(tell));
    } catch (error) {
      if ((error as Error).name !== "AbortError") throw error;
    } finally {
      this.panel.setState("idle");
    }
  }

  private async downloadModel(): Promise<void> {
    const model: Record<string, Uint8Array> = {};
    for (const { path, blob } of await this.engine.trainedModel())
      model[path] = new Uint8Array(await blob.arrayBuffer());
    // Weights hardly compress.
    download("model.zip", new Blob([zipSync({ model }, { level: 0 })], { type: "application/zip" }));
  }

  /** Asks about what is stored, which another tab may have changed. */
  private async mayReplace(): Promise<boolean> {
    if (!(await this.engine.readRunEntry())) return true;
    return confirm("This discards the saved run. If you want its model, cancel and download that first.");
  }
}
