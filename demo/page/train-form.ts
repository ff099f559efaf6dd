import type { Remote } from "comlink";
import { counted } from "../../src/phrases.js";
import { InputError } from "../../src/errors.js";
import { type Recipe, RECIPES } from "../../src/train/recipe.js";
import { TINY } from "../tiny-recipe.js";
import type { Engine } from "../worker/main.js";
import type { PickedFile } from "../worker/picked-files.js";
import type { RunEntry } from "../worker/saved-run.js";
import type { RunRequest } from "../worker/training.js";
import { byId } from "./dom.js";
import { reportingTo } from "./messages.js";
import { folderNameOf, onPick } from "./picking.js";
import { SheetForm } from "./sheet-form.js";

const SMALL = RECIPES.get("small")!;
const STARTING_POINTS: Record<string, Recipe> = {
  small: SMALL,
  tiny: TINY,
  folder: { ...SMALL, lr: 1e-4, epochs: 10, batch: 16 },
};
const NUMBERS = ["epochs", "batch", "lr"] as const;

const input = byId<HTMLInputElement>;

/** The choices that define a new run. */
export class TrainForm {
  private data?: PickedFile[];
  private start?: PickedFile[];
  private readonly startingPoint = byId<HTMLSelectElement>("starting-point");
  private readonly sheets = new SheetForm();

  constructor(private readonly engine: Remote<Engine>) {
    input("use-synthetic").onchange = input("use-folder").onchange = () => this.showChosenFields();
    this.startingPoint.onchange = () => this.startFrom(this.startingPoint.value);
    onPick(
      "data-folder",
      reportingTo("train-error")((files) => this.takeData(files)),
    );
    onPick("start-folder", (files) => {
      this.start = files;
      byId("start-facts").textContent = `Starts from ${folderNameOf(files)}.`;
    });
    this.startFrom("small");
  }

  startFrom(name: string): void {
    this.startingPoint.value = name;
    for (const field of NUMBERS) input(field).valueAsNumber = STARTING_POINTS[name][field];
    this.showChosenFields();
  }

  /** Shows the settings of an earlier run. Its folders must be chosen again. */
  restore({ recipe, path }: RunEntry): void {
    input(path ? "use-folder" : "use-synthetic").checked = true;
    this.startFrom(
      recipe.init !== "none" ? "folder" : recipe.imageSize === TINY.imageSize ? "tiny" : "small",
    );
    for (const field of NUMBERS) input(field).valueAsNumber = recipe[field];
    input("freeze").checked = recipe.freeze === "backbone";
  }

  request(): RunRequest {
    const request: RunRequest = { recipe: { ...STARTING_POINTS[this.startingPoint.value] } };
    for (const field of NUMBERS) request.recipe[field] = input(field).valueAsNumber;
    if (input("use-folder").checked) {
      if (!this.data) throw new InputError("Choose the folder of images first.");
      request.data = { files: this.data, ...this.sheets.choice() };
    }
    if (this.startingPoint.value === "folder") {
      if (!this.start) throw new InputError("Choose the folder of the model to fine-tune first.");
      request.start = this.start;
      // With the slash, no folder is taken for a word such as "none".
      request.recipe.init = `${folderNameOf(this.start)}/`;
      request.recipe.freeze = input("freeze").checked ? "backbone" : "none";
    }
    return request;
  }

  private async takeData(files: PickedFile[]): Promise<void> {
    const folder = folderNameOf(files);
    this.sheets.show(folder, await this.engine.sheetsIn(files));
    this.data = files;
    byId("data-facts").textContent = `${folder} has ${counted(files.length, "file")}.`;
  }

  private showChosenFields(): void {
    // Disabled, its open questions do not hold up a run on synthetic pairs.
    const fields = byId<HTMLFieldSetElement>("folder-fields");
    fields.disabled = fields.hidden = !input("use-folder").checked;
    byId("start-fields").hidden = this.startingPoint.value !== "folder";
  }
}
