// From what a recipe or --arch names, to an architecture.
import { InputError } from "../errors.js";
import { BACKBONES } from "../models/cnn/backbones.js";
import { architectureNamed, architectureNames } from "../models/io/architectures.js";
import { isEnsemble, type Architecture } from "../models/stored.js";
import type { Recipe } from "./recipe.js";

type Named = Recipe["architecture"];

export const PAPER_BACKBONES: string[] = ["densenet201", "inception_resnet_v2"];

/** NAME, or for an ensemble or a hybrid also NAME:BACKBONE+BACKBONE. */
export function parseArchitecture(text: string): Named {
  const [name, list] = text.split(/:(.*)/s).map((part) => part.trim());
  return list === undefined ? { name } : { name, backbones: list.split("+").map((part) => part.trim()) };
}

export function isViT({ name }: Named): boolean {
  return architectureNames.includes(name);
}

/** The architecture as it is when it starts from random weights. */
export function architectureOf({ architecture: named, imageSize }: Recipe): Architecture {
  const { name, backbones = PAPER_BACKBONES, ...changes } = named;
  const cnns = [...BACKBONES.keys()].join(", ");
  if (!isViT(named) && !BACKBONES.has(name) && !isEnsemble(name)) {
    throw new InputError(
      `The architecture "${name}" is not supported. Use one of ${cnns}, ensemble, hybrid, ${architectureNames.join(", ")}.`,
    );
  }
  const misplaced = [
    ...(named.backbones && !isEnsemble(name) ? ["backbones"] : []),
    ...(isViT(named) ? [] : Object.keys(changes)),
  ];
  if (misplaced.length > 0)
    throw new InputError(`The architecture ${name} takes no ${misplaced.join(" or ")}. Leave that out.`);

  if (isEnsemble(name)) {
    if (
      !backbones.every((backbone) => BACKBONES.has(backbone)) ||
      new Set(backbones).size < backbones.length
    ) {
      throw new InputError(`The backbones "${backbones.join("+")}" must be different ones of ${cnns}.`);
    }
    const members = backbones.map((backbone) => ({
      name: backbone,
      ...BACKBONES.get(backbone)!.normalisation,
    }));
    return { family: "ensemble", name, imageSize, backbones: members };
  }
  if (BACKBONES.has(name)) return { family: "cnn", name, imageSize };
  const vit = architectureNamed(name);
  const mlpWidth = Math.round(((changes.width ?? vit.width) * vit.mlpWidth) / vit.width);
  return { ...vit, mlpWidth, ...changes, imageSize };
}

/** As a run's recipe records it. */
export function namedOf(architecture: Architecture): Named {
  const { name } = architecture;
  if (architecture.family === "cnn") return { name };
  if (architecture.family === "ensemble")
    return { name, backbones: architecture.backbones.map(({ name }) => name) };
  const { patchSize, width, depth, heads, mlpWidth } = architecture;
  return { name, patchSize, width, depth, heads, mlpWidth };
}

/** As --arch writes it. */
export function formatArchitecture({ name, backbones }: Named): string {
  return backbones ? `${name}:${backbones.join("+")}` : name;
}
