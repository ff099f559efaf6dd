import { counted, formatDuration } from "../../../src/phrases.js";
import { OBJECTIVES } from "../../../src/train/objectives/index.js";
import type { CheckResult } from "../../../src/workflows/check.js";
import type { RunRequest, StartChoice } from "../../worker/jobs/requests.js";
import { byId, setText } from "../dom.js";
import { reportingTo } from "../messages.js";
import type { Activity } from "./activity.js";
import { hideContactSheet, showContactSheet, showFindings } from "./check-panel.js";
import { DataStep } from "./data-step.js";
import { DecisionFields } from "./decision-fields.js";
import type { Folder } from "./folder.js";
import { Form } from "./form.js";
import { ModelFields } from "./model-fields.js";
import { StudyFields } from "./study-fields.js";

export type StartRun = (request: RunRequest, folders: Folder[], start?: StartChoice) => Promise<void>;

/** The steps before training: choose the data, check it, choose the model. */
export class NewRun {
  private readonly form = new Form("setup");
  readonly model = new ModelFields(this.form);
  private readonly decision = new DecisionFields(this.form);
  private readonly study = new StudyFields(this.form);
  private readonly data: DataStep;
  /** Of the data as it is now chosen. */
  private findings?: CheckResult;
  /** What the findings' estimate is of. */
  private timed = { settings: "", epochs: 0 };

  constructor(
    private readonly activity: Activity,
    private readonly startRun: StartRun,
    private readonly isTaken: (name: string) => boolean,
  ) {
    this.data = new DataStep(activity.jobs, () => this.take(undefined));
    this.data.form.onSubmit(
      reportingTo("data-error")(() => this.check().then(() => this.findings && byId("check-title").focus())),
    );
    byId("time-again").onclick = reportingTo("setup-error")(() => this.check());
    this.form.onSubmit(reportingTo("setup-error")(() => this.start()));
    this.form.onChange(() => this.render());
    this.take(undefined);
  }

  /** Replaces a name that is empty or in use. */
  suggestName(): void {
    const input = this.form.input("name");
    if (!this.data.folder || (input.value && !this.isTaken(input.value))) return;
    input.value = freeName(this.data.folder.name, this.isTaken);
  }

  private async check(): Promise<void> {
    const request = { source: this.data.source(), settings: this.model.settings() };
    const materials = { files: this.data.folder!.files, start: this.model.start() };
    hideContactSheet();
    const timed = { settings: this.timedSettings(), epochs: this.model.epochs() };
    const findings = await this.activity.run(
      "Checking the data",
      (tell) => this.activity.jobs.checkData(request, materials, tell),
      (event) => {
        if (event.kind === "checked") this.take(event.findings);
        if (event.kind === "contact sheet") showContactSheet(event.png);
      },
    );
    if (!findings) return;
    this.timed = timed;
    this.take(findings);
  }

  private take(findings: CheckResult | undefined): void {
    this.findings = findings;
    showFindings(findings);
    byId("setup-waits").hidden = !!findings;
    byId("setup-fields").hidden = !findings;
    if (!findings) return;
    this.decision.offer(Object.keys(findings.classes));
    this.suggestName();
    this.render();
  }

  private start(): Promise<void> | undefined {
    if (!this.data.form.element.reportValidity()) return undefined;
    const { splits, samples } = this.findings!;
    const settings = this.model.settings();
    const request: RunRequest = {
      name: this.form.text("name")!.trim(),
      ...this.data.choice(),
      decision: this.decision.choice(),
      ...(this.isStudy() ? this.study.choice(settings, (splits?.test ?? 0) / samples) : { settings }),
    };
    return this.startRun(request, [this.data.folder!], this.model.start());
  }

  private isStudy(): boolean {
    return this.form.text("kind") === "study";
  }

  /** The time follows the epochs, unless teachers go through them too. Most other settings call for a new timing. */
  private timedSettings(): string {
    const { epochs, seed, lr, jitter, standardise, classWeights, ...settings } = this.model.settings();
    const hasTeachers = settings.alignment && OBJECTIVES[settings.alignment].teachers;
    return JSON.stringify([settings, hasTeachers && epochs]);
  }

  private render(): void {
    this.form.applies("studyFields", this.isStudy());
    this.study.follow(this.model.settings());
    const estimate = this.timed.settings === this.timedSettings() ? this.findings?.estimate : undefined;
    byId("time-again").hidden = !!estimate;
    if (!estimate) return setText("time-needed", "These settings have not been timed yet.");
    const { models, runs } = this.isStudy() ? this.study.size() : { models: 1, runs: 1 };
    const epochs = this.model.epochs();
    const seconds = estimate.seconds + (epochs - this.timed.epochs) * estimate.secondsPerEpoch;
    setText(
      "time-needed",
      `On this computer, training ${counted(models, "model")} for ${counted(epochs, "epoch")} takes about ${formatDuration(runs * seconds)}.${this.study.caveat()}`,
    );
  }
}

export function freeName(stem: string, isTaken: (name: string) => boolean): string {
  let name = stem;
  for (let number = 2; isTaken(name); number++) name = `${stem} ${number}`;
  return name;
}
