import { InputError } from "../../../src/errors.js";
import { ARCHITECTURE_NAMES } from "../../../src/models/families.js";
import { OBJECTIVES } from "../../../src/train/objectives/index.js";
import { type Recipe, RECIPES } from "../../../src/train/recipe.js";
import type { PageStart } from "../../../src/workflows/page.js";
import { TINY } from "../../tiny-recipe.js";
import type { Settings, StartChoice } from "../../worker/jobs/requests.js";
import { byId, element, setText } from "../dom.js";
import { onPick } from "../picking.js";
import { type Folder, folderOf } from "./folder.js";
import { asChoices, type Form } from "./form.js";

export interface HeldStart {
  description: PageStart;
  blob: Blob;
}

const NUMBERS = ["epochs", "batch", "lr", "imageSize", "validation", "test", "seed"] as const;
/** The starts that are a recipe of their own. Every other trains by the robust one. */
const OWN_RECIPES: Record<string, Settings["recipe"]> = { small: "small", tiny: TINY };

const PICKED_STARTS = ["folder", "file"];

const ABOUT_STARTS: Record<string, string> = {
  page: "It trains by the robust recipe, which is made to hold up on another clinic's images.",
  folder: "Choose a model's folder, from lumengrad, timm or Transformers. It trains by the robust recipe.",
  file: "Choose a .pth, .pt, .bin, .ckpt or .safetensors file. It trains by the robust recipe, and the run's notes say how the file was read.",
  random: "This learns from nothing. A pretrained start does far better on a few hundred images.",
};

/** The starting model, and what the user changes of its recipe. */
export class ModelFields {
  private held?: HeldStart;
  /** By the kind of start that it was picked for. A file is a folder of one. */
  private readonly picked: Record<string, Folder | undefined> = {};

  constructor(private readonly form: Form) {
    form.offer("alignment", [["", "the recipe's own"], ...asChoices(Object.keys(OBJECTIVES))]);
    form.onChange(() => this.describe(), ["init", "freeze"]);
    for (const kind of PICKED_STARTS) {
      onPick(`start-${kind}`, (files) => {
        this.picked[kind] = folderOf(files);
        form.select("init").dispatchEvent(new Event("input", { bubbles: true }));
      });
    }
  }

  offerStarts(held: HeldStart | undefined, software: boolean): void {
    this.held = held;
    const select = this.form.select("init");
    select.replaceChildren(
      ...(held ? [new Option(`${lastNameOf(held.description.name)} (built in)`, "page")] : []),
      new Option("a model in a folder…", "folder"),
      new Option("a file of weights…", "file"),
      element(
        "optgroup",
        { label: "Random weights" },
        new Option("a small ViT, 64 px", "small"),
        new Option("a tiny ViT, 32 px", "tiny"),
        ...ARCHITECTURE_NAMES.map((name) => new Option(name)),
      ),
    );
    select.value = held ? "page" : software ? "tiny" : "small";
    this.describe();
  }

  /** It leaves out all that the user left empty, so that the recipe and the starting model settle that. */
  settings(): Settings {
    const { form } = this;
    const start = form.select("init").value;
    const isTicked = (name: string): boolean => form.text(name) !== undefined;
    const meaningful = this.recipe().jitter.filter(
      (kind) => ["colour", "orientation"].includes(kind) && isTicked(kind),
    );
    return {
      recipe: OWN_RECIPES[start] ?? "robust",
      init: this.startName(),
      arch: ARCHITECTURE_NAMES.includes(start) ? start : undefined,
      ...Object.fromEntries(NUMBERS.map((name) => [name, form.number(name)])),
      alignment: form.text("alignment"),
      classWeights: isTicked("classWeights") ? "balanced" : undefined,
      freeze: form.text("freeze") === "backbone" ? "backbone" : form.number("blocks"),
      jitter:
        meaningful.length > 0 ? this.recipe().jitter.filter((kind) => !meaningful.includes(kind)) : undefined,
      standardise: meaningful.includes("colour") ? false : undefined,
    };
  }

  start(): StartChoice | undefined {
    const start = this.form.select("init").value;
    if (!PICKED_STARTS.includes(start)) return start === "page" ? this.held : undefined;
    const files = this.picked[start]?.files;
    if (files) return { files: files.map(({ path, blob }) => ({ path: path + this.fileSettings(), blob })) };
    throw new InputError(`Choose the ${start} of the model to start from first.`);
  }

  epochs(): number {
    return this.form.number("epochs") ?? this.recipe().epochs;
  }

  private startName(): string {
    const start = this.form.select("init").value;
    if (start === "page") return this.held!.description.name;
    // With the slash, no folder is taken for a word such as "none".
    return PICKED_STARTS.includes(start) ? `${this.picked[start]?.name}${this.fileSettings()}/` : "none";
  }

  /** They follow the file's name, as on the command line. */
  private fileSettings(): string {
    return this.form.text("fileSettings") ?? "";
  }

  private recipe(): Recipe {
    const start = this.form.select("init").value;
    return start === "tiny" ? TINY : RECIPES.get(start === "small" ? start : "robust")!;
  }

  private describe(): void {
    const { form } = this;
    const [start, recipe] = [form.select("init").value, this.recipe()];
    const isPretrained = start === "page" || PICKED_STARTS.includes(start);
    for (const kind of PICKED_STARTS) byId(`start-${kind}`).closest("label")!.hidden = start !== kind;
    form.applies("fileSettings", start === "file");
    byId("image-kind").hidden = recipe.jitter.length === 0;
    form.applies("freeze", isPretrained);
    form.applies("blocks", isPretrained && form.select("freeze").value === "blocks");
    const chosen = this.picked[start] && `It starts from ${this.picked[start].name}, by the robust recipe.`;
    setText("start-facts", chosen || ABOUT_STARTS[isPretrained ? start : "random"]);
    for (const name of NUMBERS) {
      const followsStart = isPretrained && (name === "lr" || name === "imageSize");
      form.input(name).placeholder = followsStart ? "to suit the model" : String(recipe[name]);
    }
  }
}

function lastNameOf(reference: string): string {
  return reference.split("/").findLast(Boolean) ?? reference;
}
