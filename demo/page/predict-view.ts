import type { Remote } from "comlink";
import { counted, quoted, someOf } from "../../src/phrases.js";
import { HEAT_COLOURS } from "../../src/evaluate/heat-map-overlay.js";
import { type Explanation, titleOf } from "../../src/evaluate/heat-maps.js";
import type { Engine } from "../worker/main.js";
import type { PickedFile } from "../worker/picked-files.js";
import type { ModelFacts } from "../worker/predicting.js";
import { byId, download, setText } from "./dom.js";
import { reportingTo } from "./messages.js";
import { onDrop, onPick } from "./picking.js";
import { predictionCard, type Shown } from "./prediction-card.js";

const FILES_AT_ONCE = 8;
const CARDS_AT_ONCE = 24;

const guarded = reportingTo("predict-error");

/** The drop zone and the results, in the page and in an exported file alike. */
export class PredictView {
  private model?: ModelFacts;
  /** Each file given so far is in one of these three. */
  private waiting: PickedFile[] = [];
  private results: (Explanation & { file: PickedFile })[] = [];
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
      const { architecture, parameters, classes } = (this.model = await open());
      const size = parameters.toLocaleString("en", { notation: "compact" });
      byId("model-facts").textContent =
        `The model is ${architecture}, with ${size} weights. It tells apart ${someOf(classes.map(quoted))}.`;
      this.waiting = [...this.results.map(({ file }) => file), ...this.waiting];
      this.forgetResults();
    });
  }

  add(files: PickedFile[]): Promise<void> {
    return this.inTurn(async () => {
      this.waiting = this.waiting.concat(await this.engine.imagesAmong(files));
    });
  }

  clear(): Promise<void> {
    this.waiting = [];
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
    while (this.model && this.waiting.length > 0) {
      this.showStatus(true);
      const files = this.waiting.slice(0, FILES_AT_ONCE);
      for (const [index, outcome] of (await this.engine.predict(files)).entries()) {
        if ("problem" in outcome) this.problems.push(outcome.problem);
        else this.results.push({ ...outcome, file: files[index] });
      }
      // Only now, so that they still wait if the GPU fails.
      this.waiting.splice(0, files.length);
      await this.addCards();
    }
  }

  private async addCards(): Promise<void> {
    for (const { file, ...explanation } of this.results.slice(this.shown.length, this.cardLimit)) {
      if (this.shown.length === 0)
        this.mapKind.replaceChildren(...explanation.maps.map((map) => new Option(titleOf(map))));
      const shown = { ...explanation, path: file.path, picture: await this.engine.preview(file) };
      this.shown.push(shown);
      byId("results").append(this.cardOf(shown));
    }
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
    const { results, problems, waiting } = this;
    const state = busy ? "to go" : this.model ? "not predicted" : "waiting for a model";
    byId("predict-status").textContent = [
      results.length > 0 && `${counted(results.length, "image")} predicted`,
      problems.length > 0 && `${counted(problems.length, "file")} refused`,
      waiting.length > 0 && `${counted(waiting.length, "image")} ${state}`,
    ]
      .filter(Boolean)
      .join(", ");
    setText("refused-files", problems.join("\n"));
    byId("result-tools").hidden = results.length + problems.length + waiting.length === 0;
    byId("heat-legend").hidden = this.mapKind.parentElement!.hidden = results.length === 0;
    byId<HTMLButtonElement>("download-csv").disabled = busy || results.length === 0;
    byId("retry").hidden = busy || !this.model || waiting.length === 0;
    byId("show-more").hidden = busy || results.length <= this.cardLimit;
  }

  private async downloadCsv(): Promise<void> {
    const results = this.results.map(({ file, probabilities }) => ({ path: file.path, probabilities }));
    download("predictions.csv", await this.engine.predictionsFile(results));
  }
}
