import { proxy, type Remote } from "comlink";
import { counted, oneIn, quoted, someOf } from "../../src/phrases.js";
import { HEAT_COLOURS } from "../../src/evaluate/heat-map-overlay.js";
import { titleOf } from "../../src/evaluate/heat-maps.js";
import type { PredictedImage } from "../../src/workflows/steps/prediction-rows.js";
import type { Engine } from "../worker/main.js";
import type { PickedFile } from "../worker/picked-files.js";
import type { ModelFacts, Outcome } from "../worker/predicting.js";
import { byId, download, setText } from "./dom.js";
import { inPageTerms, reportingTo } from "./messages.js";
import { onDrop, onPick } from "./picking.js";
import { predictionCard, type Shown } from "./prediction-card.js";

const CARDS_AT_ONCE = 24;

const guarded = reportingTo("predict-error");

/** The drop zone and the results, in the page and in an exported file alike. */
export class PredictView {
  private model?: ModelFacts;
  /** Each file given so far is in one of these three. */
  private waiting = new Set<PickedFile>();
  private results: { file: PickedFile; row: PredictedImage }[] = [];
  private problems: string[] = [];
  private shown: Shown[] = [];
  private cardLimit = CARDS_AT_ONCE;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly mapKind = byId<HTMLSelectElement>("map-kind");

  /** Dropped files are images, unless `onDropped` knows better. */
  constructor(
    private readonly engine: Remote<Engine>,
    onDropped: (files: PickedFile[]) => Promise<void> = (files) => this.add(files),
  ) {
    for (const id of ["image-files", "image-folder"])
      onPick(
        id,
        guarded((files) => this.add(files)),
      );
    onDrop(
      byId("predict"),
      byId("drop-zone"),
      guarded(async (files) => onDropped(await files)),
    );
    this.mapKind.onchange = () => this.redrawCards();
    byId("download-csv").onclick = guarded(() => this.downloadCsv());
    byId("retry").onclick = guarded(() => this.add([]));
    byId("clear-results").onclick = guarded(() => this.clear());
    byId("show-more").onclick = guarded(() => this.inTurn(() => void (this.cardLimit += CARDS_AT_ONCE)));
    const colours = HEAT_COLOURS.map((colour) => `rgb(${colour.join()})`);
    byId("heat-scale").style.background = `linear-gradient(to right, ${colours.join()})`;
  }

  /** Images that were given before are predicted again, by the new model. */
  useModel(open: () => Promise<ModelFacts>): Promise<void> {
    return this.inTurn(async () => {
      byId("predict-status").textContent = "Opening the model…";
      const { architecture, parameters, classes, falseAlarms } = (this.model = await open());
      const size = parameters.toLocaleString("en", { notation: "compact" });
      const limit = falseAlarms ? "" : " It cannot warn of an image that is unlike those it learnt from.";
      byId("model-facts").textContent =
        `The model is ${architecture}, with ${size} weights. It tells apart ${someOf(classes.map(quoted))}.${limit}`;
      this.waiting = new Set([...this.results.map(({ file }) => file), ...this.waiting]);
      this.forgetResults();
    });
  }

  add(files: PickedFile[]): Promise<void> {
    return this.inTurn(async () => {
      for (const file of await this.engine.imagesAmong(files)) this.waiting.add(file);
    });
  }

  clear(): Promise<void> {
    this.waiting.clear();
    void this.engine.stopPredicting();
    return this.inTurn(() => {
      this.problems = [];
      this.forgetResults();
    });
  }

  /** Makes a change once those before it are done, and then predicts whatever is waiting. */
  private inTurn(change: () => void | Promise<void>): Promise<void> {
    const turn = this.queue.then(async () => {
      try {
        await change();
        await this.catchUp();
      } finally {
        this.showStatus(false);
      }
    });
    this.queue = turn.catch(() => {});
    return turn;
  }

  private async catchUp(): Promise<void> {
    await this.addCards();
    if (!this.model || this.waiting.size === 0) return;
    this.showStatus(true);
    const files = [...this.waiting];
    await this.engine.predict(
      files,
      proxy((outcomes) => this.take(outcomes, files)),
    );
  }

  /** A file waits until its row has come, so none is lost if the GPU fails. */
  private async take(outcomes: Outcome[], files: PickedFile[]): Promise<void> {
    for (const { at, row } of outcomes) {
      // It may have been cleared meanwhile.
      if (!this.waiting.delete(files[at])) continue;
      if (row.error) this.problems.push(inPageTerms(row.error));
      else this.results.push({ file: files[at], row });
    }
    this.showStatus(true);
    await this.addCards();
  }

  private async addCards(): Promise<void> {
    for (const { file, row } of this.withoutCards()) {
      const shown = { ...row, ...(await this.engine.illustrate(file)) };
      if (this.shown.length === 0)
        this.mapKind.replaceChildren(...shown.maps.map((map) => new Option(titleOf(map))));
      this.shown.push(shown);
      byId("results").append(this.cardOf(shown));
    }
  }

  private withoutCards(): PredictView["results"] {
    return this.results.slice(this.shown.length, this.cardLimit);
  }

  private redrawCards(): void {
    byId("results").replaceChildren(...this.shown.map((shown) => this.cardOf(shown)));
  }

  private cardOf(shown: Shown): HTMLElement {
    return predictionCard(shown, this.mapKind.selectedIndex, this.model!);
  }

  private forgetResults(): void {
    [this.results, this.shown, this.cardLimit] = [[], [], CARDS_AT_ONCE];
    this.redrawCards();
  }

  private showStatus(busy: boolean): void {
    const { results, problems } = this;
    const waiting = this.waiting.size;
    const state = busy ? "to go" : this.model ? "not predicted" : "waiting for a model";
    byId("predict-status").textContent = [
      results.length > 0 && `${counted(results.length, "image")} predicted`,
      problems.length > 0 && `${counted(problems.length, "file")} refused`,
      waiting > 0 && `${counted(waiting, "image")} ${state}`,
      busy && waiting === 0 && "drawing heat maps",
    ]
      .filter(Boolean)
      .join(", ");
    setText("unlike-images", this.unlikeText());
    setText("refused-files", problems.join("\n"));
    byId("result-tools").hidden = results.length + problems.length + waiting === 0;
    byId("heat-legend").hidden = this.mapKind.parentElement!.hidden = results.length === 0;
    byId<HTMLButtonElement>("download-csv").disabled = busy || results.length === 0;
    byId("retry").hidden = busy || !this.model || waiting + this.withoutCards().length === 0;
    byId("show-more").hidden = busy || results.length <= this.cardLimit;
  }

  private unlikeText(): string {
    const count = this.results.filter(({ row }) => row.unlike).length;
    if (count === 0) return "";
    return (
      `Unlike the images that this model learnt from: ${count} of ${this.results.length}. ` +
      `Of images like its own, about ${oneIn(this.model!.falseAlarms!)} is flagged by chance.`
    );
  }

  private async downloadCsv(): Promise<void> {
    download("predictions.csv", await this.engine.predictionsFile(this.results.map(({ row }) => row)));
  }
}
