import type { Remote } from "comlink";
import { counted } from "../../src/phrases.js";
import { InputError } from "../../src/errors.js";
import { type Recipe, RECIPES } from "../../src/train/recipe.js";
import { TINY } from "../tiny-recipe.js";
import type { Engine } from "../worker/main.js";
import type { PickedFile } from "../worker/picked-files.js";
import type { RunRequest } from "../worker/training.js";
import { byId } from "./dom.js";
import { reportingTo } from "./messages.js";
import { folderNameOf, onPick } from "./picking.js";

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
  private readonly labelsFrom = byId<HTMLSelectElement>("labels-from");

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

  request(): RunRequest {
    const request: RunRequest = { recipe: { ...STARTING_POINTS[this.startingPoint.value] } };
    for (const field of NUMBERS) request.recipe[field] = input(field).valueAsNumber;
    if (input("use-folder").checked) {
      if (!this.data) throw new InputError("Choose the folder of images first.");
      request.data = { files: this.data, path: this.labelsFrom.value };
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
    const { paths, manifest = folder } = await this.engine.sheetsIn(files);
    const sheets = paths.map((path) => new Option(path.slice(folder.length + 1), path));
    this.labelsFrom.replaceChildren(new Option("the folders' names", folder), ...sheets);
    this.labelsFrom.value = manifest;
    this.data = files;
    byId("labels-field").hidden = false;
    byId("data-facts").textContent = `${folder} has ${counted(files.length, "file")}.`;
  }

  private showChosenFields(): void {
    byId("folder-fields").hidden = !input("use-folder").checked;
    byId("start-fields").hidden = this.startingPoint.value !== "folder";
  }
}
