import type { CnnArchitecture, EnsembleArchitecture, Normalisation } from "../stored.js";
import { BACKBONES, type Backbone } from "./backbones.js";
import { outline, type Outline } from "./outline.js";

/** A backbone as part of a model. */
export interface Member extends Backbone, Outline {
  name: string;
  /** What comes before timm's names in the model's. */
  prefix: string;
  /** Set in an ensemble, whose images come unnormalised. */
  input?: Normalisation;
}

export function membersOf(architecture: CnnArchitecture | EnsembleArchitecture): Member[] {
  const member = (name: string, prefix: string, input?: Normalisation): Member => {
    const backbone = BACKBONES.get(name)!;
    return { ...backbone, ...outline(backbone.define, architecture.imageSize), name, prefix, input };
  };
  if (architecture.family === "cnn") return [member(architecture.name, "")];
  return architecture.backbones.map(({ name, mean, std }) =>
    member(name, `backbones.${name}.`, { mean, std }),
  );
}
