// From a recipe's `init`, to the one model that a run starts from.
import { InputError, option } from "../errors.js";
import type { NamedArchitecture } from "./definition.js";
import { architectureOf, definitionOf } from "./families.js";
import { PAPER_BACKBONES, prefixOf } from "./hybrid/ensemble.js";
import { isEnsemble, UNNORMALISED, type EnsembleArchitecture, type StoredModel } from "./stored.js";
import { vit } from "./vit/vit.js";

const PRETRAINED = "pretrained";

/** The fields of a recipe that choose its model. */
interface Choice {
  architecture: NamedArchitecture;
  imageSize: number;
  init: string | string[];
}

/** Whether a reference to a model is a path on this computer. */
export function isLocalModel(reference: string): boolean {
  return !["none", PRETRAINED].includes(reference) && !reference.startsWith("hf:");
}

export interface Start {
  model: StoredModel;
  /** What it was made from. */
  init: Choice["init"];
}

/** Keeps the base recipe's backbones and starting model where they suit the architecture. Refuses a bad name. */
export function fitToArchitecture<Recipe extends Choice>(
  recipe: Recipe,
  base: Choice,
  overrides: Partial<Choice>,
): Recipe {
  const { name, backbones = base.architecture.backbones } = recipe.architecture;
  const architecture = isEnsemble(name) ? { ...recipe.architecture, backbones } : recipe.architecture;
  const { family } = architectureOf({ ...recipe, architecture });
  // A recipe's pretrained ViT is of no use to a CNN that takes its place.
  const wasViT = vit.names.includes(base.architecture.name);
  const losesStart = wasViT && family !== "vit" && !overrides.init && base.init !== "none";
  return { ...recipe, architecture, init: losesStart ? PRETRAINED : recipe.init };
}

/**
 * One named model is taken whole, with its architecture and its image size. With several, or `pretrained`,
 * each backbone takes the model of its own kind, and the image size is the recipe's.
 */
export async function gatherStart(
  { init, imageSize, architecture }: Choice,
  overrides: Partial<Choice>,
  fetch: (reference: string) => Promise<StoredModel>,
): Promise<Start | undefined> {
  if (init === "none") return undefined;
  const references = [init].flat();
  const given: Start[] = [];
  for (const reference of references) {
    if (reference !== PRETRAINED) given.push({ model: await fetch(reference), init: reference });
  }
  const isMember = ({ model }: Start): boolean =>
    model.architecture.family === "cnn" && isEnsemble(overrides.architecture?.name);
  if (given[0]?.init === init && !isMember(given[0])) return given[0];

  const fallsBack = references.includes(PRETRAINED);
  const kinds = given.map(({ model }) => model.architecture.name);
  const twice = kinds.find((kind, index) => kinds.indexOf(kind) < index);
  if (twice) throw new InputError(`${option("init")} names two models of ${twice}. Keep one of them.`);
  const { name, backbones = PAPER_BACKBONES } = architecture;
  const listed = overrides.architecture?.backbones ?? (fallsBack ? backbones : kinds);

  const startOf = async (kind: string): Promise<Start> => {
    if (kinds.includes(kind)) return given[kinds.indexOf(kind)];
    const usual =
      fallsBack && definitionOf(architectureOf({ architecture: { name: kind }, imageSize })).pretrained;
    if (usual) return { model: await fetch(usual), init: usual };
    throw new InputError(
      `There is no starting model for ${kind}. Add ${option("init")} with one, or pass ${option("init", "none")}.`,
    );
  };
  const members: Start[] = [];
  for (const kind of isEnsemble(name) ? listed : [name]) members.push(await startOf(kind));
  const models = members.map(({ model }) => model);
  const model = isEnsemble(name) ? joined(name, models) : models[0];
  return {
    model: { ...model, architecture: { ...model.architecture, imageSize } },
    init: members.flatMap(({ init }) => init),
  };
}

/** Each backbone keeps its own normalisation, and all share the first one's resize and crop. */
function joined(name: EnsembleArchitecture["name"], models: StoredModel[]): StoredModel {
  const other = models.find(({ architecture }) => architecture.family !== "cnn")?.architecture.name;
  if (other)
    throw new InputError(`${option("init")}: a backbone of the ${name} must be a CNN, not a ${other}.`);
  const backbones = models.map(({ architecture, preprocessing: { mean, std } }) => ({
    name: architecture.name,
    mean,
    std,
  }));
  const weights = models.flatMap(({ architecture, weights }) =>
    [...weights]
      .filter(([tensor]) => !tensor.startsWith(`${definitionOf(architecture).head}.`))
      .map(([tensor, values]) => [prefixOf(architecture.name) + tensor, values] as const),
  );
  return {
    architecture: { family: "ensemble", name, imageSize: models[0].architecture.imageSize, backbones },
    preprocessing: { ...models[0].preprocessing, ...UNNORMALISED },
    classes: [],
    weights: new Map(weights),
  };
}
