// From the entries of `compare`, such as "resnet50+teacher", to the variants of a study.
import { distinct } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { CUSTOM } from "../../models/custom/custom.js";
import { ARCHITECTURE_NAMES, parseArchitecture } from "../../models/families.js";
import { CONFIG_FILE } from "../../models/io/model.js";
import { POOLINGS } from "../../models/pooling.js";
import { isLocalModel } from "../../models/start.js";
import type { Study, Variant } from "../../study/study.js";
import type { Design } from "../../train/design.js";
import { OBJECTIVES } from "../../train/objectives/index.js";
import { settingChanges } from "../../train/recipe.js";
import type { Platform } from "../platform.js";
import { caseFactsOf } from "./case-data.js";
import { sourceOf } from "./data.js";
import { onRecipeOf, readDesign, RECIPE_NAMES, recipeOptions, type RecipeRequest } from "./design.js";
import type { Job } from "./job.js";

export interface VariantDesign extends Design {
  /** Absent if nothing is compared. */
  entry?: Entry;
}

export interface Entry {
  /** As the user wrote it, less any name. */
  text: string;
  name: string;
  /** Whether the name gives away that of a file or folder. */
  namedAfterFile: boolean;
  parts: Part[];
}

/** It stands for an option with a value. */
interface Part {
  field: keyof typeof KINDS;
  value: string;
  /** What it adds to the variant's name. */
  title: string;
  isPath?: boolean;
}

const KINDS = {
  alignment: "objectives",
  arch: "architectures",
  recipe: "recipes",
  init: "starting models",
  pool: "pooling heads",
};
/** As a variant, `none` is an objective, so random weights need another word. */
const STARTS = new Map(Object.entries({ pretrained: "pretrained", scratch: "none" }));
const MODEL_FILE = /^(model\.safetensors|config\.json)$/;

/** Each variant is the request, with the options that its entry stands for. */
export async function readDesigns(
  job: Job,
  request: RecipeRequest & { compare?: string[] },
  earlier?: Study,
): Promise<VariantDesign[]> {
  const { variants = [], defaultRecipe } = earlier ?? {};
  const only = variants.length === 1 ? variants[0] : undefined;
  if (!request.compare)
    return withEarlierHeads(
      [await readDesign(job, onRecipeOf(request, only?.recipe ?? defaultRecipe))],
      variants,
    );
  const entries = await readEntries(job.platform, request.compare, ownNames(request));
  const allParts = entries.flatMap(({ parts }) => parts);
  const namesHead = (): boolean => allParts.some(({ field }) => field === "pool");
  // `attention` is an objective for pairs of images, and a pooling head for cases.
  for (const part of allParts.filter(({ field, value }) => field === "alignment" && value === "attention")) {
    const pools = request.pool ?? variants[0]?.recipe.pool ?? namesHead();
    if (pools || (await caseFactsOf(job, sourceOf(request))).areCases) part.field = "pool";
  }
  refuseUnusedOptions(request, entries);
  // All variants need the same samples, so if one pools them, all do.
  if (namesHead()) request = { ...request, pool: request.pool ?? "auto" };
  const designs: VariantDesign[] = [];
  for (const entry of entries) {
    const begun = variants.find(({ name }) => name === entry.name)?.recipe ?? defaultRecipe;
    const design = await readDesign(job, { ...onRecipeOf(request, begun), ...optionsOf(entry) }).catch(
      (cause: Error) => {
        throw cause instanceof InputError ? misread(entry, cause) : cause;
      },
    );
    designs.push({ ...design, entry });
  }
  if (distinct(designs.map(({ recipe }) => !recipe.pool)).length === 1)
    return withEarlierHeads(designs, variants);
  throw new InputError(
    `${option("compare")}: only some of these recipes pool cases, and all variants need the same samples. Add ${option("pool", "auto")}.`,
  );
}

/** Asking a study of cases for another head adds it to the heads that the study has, whose runs stay. */
function withEarlierHeads(designs: VariantDesign[], earlier: Variant[]): VariantDesign[] {
  const all = [...designs];
  for (const { name, recipe } of earlier.toReversed()) {
    const differsIn = (design: Design, ignored: object): boolean =>
      settingChanges({ ...recipe, ...ignored }, { ...design.recipe, test: 0, ...ignored }).length > 0;
    const sibling = designs.find((design) => design.recipe.pool && !differsIn(design, { pool: undefined }));
    if (!sibling || all.some((design) => !differsIn(design, {}))) continue;
    const entry = { text: name, name, namedAfterFile: false, parts: [] };
    all.unshift({ ...sibling, recipe: { ...sibling.recipe, pool: recipe.pool }, entry });
  }
  return all;
}

function ownNames({ backbone, objective }: RecipeRequest): string[] {
  return [...(backbone ? [CUSTOM] : []), ...(objective ? [objective.name] : [])];
}

async function readEntries(platform: Platform, compare: string[], own: string[]): Promise<Entry[]> {
  const read = await Promise.all(compare.map((text) => readEntry(platform, text, own)));
  const isShared = ({ name }: Entry, all: Entry[]): boolean =>
    all.filter((other) => other.name.toLowerCase() === name.toLowerCase()).length > 1;
  // Two folders of one name, as of two runs, are told apart by their paths.
  const entries = read.map((entry) =>
    entry.namedAfterFile && isShared(entry, read) ? { ...entry, name: entry.text } : entry,
  );
  const twice = entries.find((entry) => isShared(entry, entries));
  if (!twice) return entries;
  throw new InputError(
    `${option("compare")}: it names ${twice.name} twice. If they differ, name one of them: NAME=${twice.text}.`,
  );
}

async function readEntry(platform: Platform, written: string, own: string[]): Promise<Entry> {
  const [, given, text] = /^(?:([^=#/\\]+)=)?(.*)$/s.exec(written)!;
  const words = text.split("+").map((word) => word.trim());
  if (words.includes("") || given?.trim() === "")
    throw new InputError(
      `${option("compare", written)} lacks a part. Write it like resnet50+none or NAME=full.`,
    );
  const parts: Part[] = [];
  const titles: string[] = [];
  while (words.length > 0) {
    // A program's own backbone and loss serve every variant that names no other, so their names need set nothing.
    const ownName = own.find((name) => name.toLowerCase() === words[0].toLowerCase());
    if (ownName) words.shift();
    else parts.push(await takePart(platform, words));
    titles.push(ownName ?? parts.at(-1)!.title);
  }
  const unknown = parts.find(({ field, value }) => field === "arch" && !isArchitecture(value));
  if (unknown) throw misread({ text, parts: [unknown] }, unsupported(unknown.value));
  return {
    text,
    name: given?.trim() ?? titles.join("+"),
    namedAfterFile: !given && parts.some(({ isPath }) => isPath),
    parts,
  };
}

/** Takes the first part out of `words`. An ensemble's name and a path may hold a + of their own, and so take several. */
async function takePart(platform: Platform, words: string[]): Promise<Part> {
  const word = words[0].toLowerCase();
  const take = (count: number): string => words.splice(0, count).join("+");
  const named = (field: Part["field"], count = 1, value?: string): Part => {
    const title = take(count).toLowerCase();
    return { field, value: value ?? title, title };
  };
  if (Object.hasOwn(OBJECTIVES, word)) return named("alignment");
  if (POOLINGS.some((kind) => kind === word)) return named("pool");
  if (RECIPE_NAMES.includes(word)) return named("recipe");
  if (STARTS.has(word)) return named("init", 1, STARTS.get(word));
  if (word.startsWith("hf:")) {
    const repository = take(1).slice("hf:".length);
    return { field: "init", value: `hf:${repository}`, title: repository.split("/").at(-1)! };
  }
  if (isArchitecture(word)) {
    const end = words.findIndex((next, at) => at > 0 && !ARCHITECTURE_NAMES.includes(next.toLowerCase()));
    return named("arch", !word.includes(":") ? 1 : end < 0 ? words.length : end);
  }
  for (let count = words.length; count > 0; count--) {
    if (await platform.storage.exists(words.slice(0, count).join("+")))
      return pathPart(platform, take(count));
  }
  return /[/\\#]|\.json$/.test(word) ? pathPart(platform, take(1)) : named("arch");
}

/** A JSON file is a recipe, and any other path a model. Names that every run has give way to the run's own. */
async function pathPart({ paths, storage }: Platform, path: string): Promise<Part> {
  const titleOf = (own: string, usual: string): string => {
    const { dir, base } = paths.parse(paths.resolve(own));
    return base === usual ? paths.parse(dir).base || base : base;
  };
  const isModelFile =
    MODEL_FILE.test(paths.parse(path).base) &&
    (await storage.exists(paths.join(paths.dirname(path), CONFIG_FILE)));
  if (/\.json$/i.test(path) && !isModelFile) {
    const title = titleOf(path, "recipe.json").replace(/(?<=.)\.json$/i, "");
    return { field: "recipe", value: path, title, isPath: true };
  }
  const folder = isModelFile ? paths.dirname(path) : path;
  const value = isLocalModel(folder) ? folder : paths.resolve(folder);
  return { field: "init", value, title: titleOf(folder, "model"), isPath: true };
}

/** Only `init` may come more than once, for the backbones of an ensemble. */
function optionsOf({ text, parts }: Entry): Partial<RecipeRequest> {
  const options: Partial<Record<Part["field"], string | string[]>> = {};
  for (const { field, value } of parts) {
    const earlier = options[field];
    if (earlier !== undefined && field !== "init") {
      throw new InputError(
        `${option("compare", text)} joins two ${KINDS[field]}, ${String(earlier)} and ${value}. To compare them, list them apart.`,
      );
    }
    options[field] = earlier === undefined ? value : [earlier, value].flat();
  }
  const replaced = {
    ...(options.alignment && { objective: undefined }),
    ...((options.arch ?? options.init) && { backbone: undefined }),
  };
  return { ...options, ...replaced } as Partial<RecipeRequest>;
}

/** An option serves the variants that do not set it. If there are none, it would be passed over in silence. */
function refuseUnusedOptions(request: RecipeRequest, entries: Entry[]): void {
  for (const field of Object.keys(KINDS) as Part["field"][]) {
    const usual = recipeOptions[field].parse(undefined);
    const isSet = ({ parts }: Entry): boolean => parts.some((part) => part.field === field);
    if (request[field] !== undefined && request[field] !== usual && entries.every(isSet))
      throw new InputError(`${option("compare")} lists ${KINDS[field]}, so leave ${option(field)} out.`);
  }
}

function isArchitecture(text: string): boolean {
  return ARCHITECTURE_NAMES.includes(parseArchitecture(text).name);
}

function unsupported(word: string): InputError {
  return new InputError(
    `The architecture "${word}" is not supported. Use one of ${ARCHITECTURE_NAMES.join(", ")}.\n` +
      `A variant may also be an objective (${Object.keys(OBJECTIVES).join(", ")}), ` +
      `a pooling head (${POOLINGS.join(", ")}), ` +
      `a recipe (${RECIPE_NAMES.join(", ")} or a JSON file), ` +
      `a starting model (${[...STARTS.keys()].join(", ")}, hf:OWNER/NAME, a folder or a file of weights), or several joined by +.`,
  );
}

function misread({ text, parts }: Pick<Entry, "text" | "parts">, cause: InputError): InputError {
  const reading = parts.map(({ field, value }) => option(field, value)).join(" ");
  return new InputError(`${option("compare", text)}, read as ${reading}: ${cause.message}`, { cause });
}
