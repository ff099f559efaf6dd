// The registry of families, and the way from an architecture's name to its definition.
import { InputError } from "../errors.js";
import { cnn } from "./cnn/cnn.js";
import { custom } from "./custom/custom.js";
import type { Definition, Family, NamedArchitecture } from "./definition.js";
import { givenFeatures } from "./given-features.js";
import { ensemble } from "./hybrid/ensemble.js";
import type { Architecture } from "./stored.js";
import { vit } from "./vit/vit.js";

const FAMILIES: Record<Architecture["family"], Family> = {
  cnn,
  ensemble,
  vit,
  custom,
  features: givenFeatures,
};

/** Those that a name alone is enough for. */
export const ARCHITECTURE_NAMES: readonly string[] = [cnn, ensemble, vit].flatMap(({ names }) => names);

function familyNamed(name: string): Family {
  const family = Object.values(FAMILIES).find(({ names }) => names.includes(name));
  if (family) return family;
  throw new InputError(
    `The architecture "${name}" is not supported. Use one of ${ARCHITECTURE_NAMES.join(", ")}.`,
  );
}

export function definitionOf(architecture: Architecture): Definition {
  if (!Object.hasOwn(FAMILIES, architecture?.family))
    throw new InputError(`A model's architecture.family must be one of ${Object.keys(FAMILIES).join(", ")}.`);
  return FAMILIES[architecture.family].define(architecture);
}

/** Whether the head classifies by a class token, and not by a mean of patches or by a feature map. */
export function readsClassToken(architecture: Architecture): boolean {
  return definitionOf(architecture).tokens?.averaged === false;
}

/** A recipe's architecture, as it is when it starts from random weights. */
export function architectureOf(recipe: { architecture: NamedArchitecture; imageSize: number }): Architecture {
  const { name, ...settings } = recipe.architecture;
  const family = familyNamed(name);
  const misplaced = Object.entries(settings).flatMap(([key, value]) =>
    value === undefined || family.settings.includes(key) ? [] : [key],
  );
  if (misplaced.length > 0)
    throw new InputError(`The architecture ${name} takes no ${misplaced.join(" or ")}. Leave that out.`);
  return family.create(recipe.architecture, recipe.imageSize);
}

/** NAME, or for an ensemble or a hybrid also NAME:BACKBONE+BACKBONE. */
export function parseArchitecture(text: string): NamedArchitecture {
  const [name, list] = text.split(/:(.*)/s).map((part) => part.trim());
  return list === undefined ? { name } : { name, backbones: list.split("+").map((part) => part.trim()) };
}

export function formatArchitecture({ name, backbones }: NamedArchitecture): string {
  return backbones ? `${name}:${backbones.join("+")}` : name;
}
