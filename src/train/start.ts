// From a recipe's `init`, to the one model that a run starts from.
import { InputError } from "../errors.js";
import { BACKBONES } from "../models/cnn/backbones.js";
import { headOf } from "../models/layout.js";
import { isEnsemble, UNNORMALISED, type EnsembleArchitecture, type StoredModel } from "../models/stored.js";
import { PAPER_BACKBONES } from "./architecture.js";
import { RECIPES, type Recipe } from "./recipe.js";

const PRETRAINED = "pretrained";

export interface Start {
  model: StoredModel;
  /** What it was made from. */
  init: Recipe["init"];
}

/**
 * One named model is taken whole, with its architecture and its image size. Several, or `pretrained`, are
 * parts: each backbone takes the one of its own kind, and the image size is the recipe's.
 */
export async function gatherStart(
  recipe: Recipe,
  insisted: Partial<Recipe>,
  fetch: (reference: string) => Promise<StoredModel>,
): Promise<Start | undefined> {
  const {
    init,
    imageSize,
    architecture: { name },
  } = recipe;
  if (init === "none") return undefined;
  const references = [init].flat();
  const given: Start[] = [];
  for (const reference of references) {
    if (reference !== PRETRAINED) given.push({ model: await fetch(reference), init: reference });
  }
  const isPart = ({ model }: Start): boolean =>
    model.architecture.family === "cnn" && isEnsemble(insisted.architecture?.name);
  if (given[0]?.init === init && !isPart(given[0])) return given[0];

  const fallsBack = references.includes(PRETRAINED);
  const kinds = given.map(({ model }) => model.architecture.name);
  const twice = kinds.find((kind, index) => kinds.indexOf(kind) < index);
  if (twice) throw new InputError(`--init names two models of ${twice}. Keep one of them.`);
  const listed =
    insisted.architecture?.backbones ??
    (fallsBack ? (recipe.architecture.backbones ?? PAPER_BACKBONES) : kinds);

  const parts: Start[] = [];
  for (const kind of isEnsemble(name) ? listed : [name]) {
    const usual = fallsBack ? pretrainedOf(kind) : undefined;
    if (kinds.includes(kind)) parts.push(given[kinds.indexOf(kind)]);
    else if (usual) parts.push({ model: await fetch(usual), init: usual });
    else
      throw new InputError(
        `There is no starting model for ${kind}. Add --init with one, or pass --init none.`,
      );
  }
  const models = parts.map(({ model }) => model);
  const model = isEnsemble(name) ? joined(name, models) : models[0];
  return {
    model: { ...model, architecture: { ...model.architecture, imageSize } },
    init: parts.flatMap(({ init }) => init),
  };
}

function pretrainedOf(name: string): string | undefined {
  const { architecture, init } = RECIPES.get("cpc-trans")!;
  return name === architecture.name ? String(init) : BACKBONES.get(name)?.pretrained;
}

/** Each backbone keeps its own normalisation, and all share the first one's resize and crop. */
function joined(name: EnsembleArchitecture["name"], models: StoredModel[]): StoredModel {
  const other = models.find(({ architecture }) => architecture.family !== "cnn");
  if (other)
    throw new InputError(
      `--init: a backbone of the ${name} must be a CNN, not a ${other.architecture.name}.`,
    );
  const backbones = models.map(({ architecture, preprocessing: { mean, std } }) => ({
    name: architecture.name,
    mean,
    std,
  }));
  const weights = models.flatMap(({ architecture, weights }) =>
    [...weights]
      .filter(([tensor]) => !tensor.startsWith(`${headOf(architecture)}.`))
      .map(([tensor, values]) => [`backbones.${architecture.name}.${tensor}`, values] as const),
  );
  return {
    architecture: { family: "ensemble", name, imageSize: models[0].architecture.imageSize, backbones },
    preprocessing: { ...models[0].preprocessing, ...UNNORMALISED },
    classes: [],
    weights: new Map(weights),
  };
}
