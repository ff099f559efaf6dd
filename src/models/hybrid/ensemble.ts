import { InputError } from "../../errors.js";
import { listed } from "../../phrases.js";
import { backboneNamed, BACKBONES } from "../cnn/backbones.js";
import { cnn } from "../cnn/cnn.js";
import type { Definition, Family } from "../definition.js";
import { UNNORMALISED, type EnsembleArchitecture } from "../stored.js";
import { hybridOf } from "./hybrid.js";

export const PAPER_BACKBONES: string[] = ["densenet201", "inception_resnet_v2"];

/** What comes before timm's names for a backbone's tensors. */
export function prefixOf(backbone: string): string {
  return `backbones.${backbone}.`;
}

/** CNNs whose pooled features are concatenated: for a linear head, or for the hybrid's encoder. */
export const ensemble: Family<EnsembleArchitecture> = {
  names: ["ensemble", "hybrid"],
  settings: ["backbones"],
  create({ name, backbones: names = PAPER_BACKBONES }, imageSize) {
    if (!names.every((each) => BACKBONES.has(each)) || new Set(names).size < names.length)
      throw new InputError(
        `The backbones "${names.join("+")}" must be different ones of ${cnn.names.join(", ")}.`,
      );
    const backbones = names.map((each) => ({ name: each, ...backboneNamed(each).normalisation }));
    return { family: "ensemble", name: name as EnsembleArchitecture["name"], imageSize, backbones };
  },
  define({ name, imageSize, backbones: members }) {
    const names = members.map((member) => member.name);
    const fusion = `the pooled features of ${listed(names)} were concatenated`;
    const definitions = members.map((member) => cnn.define(cnn.create(member, imageSize)));
    const definition: Definition = {
      backbone(layers, images, pass) {
        const pooled = members.map((member, index) => {
          const normalised = layers.normalise(images, member);
          return definitions[index].backbone(layers.within(prefixOf(member.name)), normalised, pass).pooled;
        });
        return { pooled: pooled.length > 1 ? layers.concatenate(pooled) : pooled[0] };
      },
      head: "head",
      named: { name, backbones: names },
      normalisation: UNNORMALISED,
      fineTuningRate: Math.min(1e-3, ...definitions.map((each) => each.fineTuningRate)),
      members,
      title: `${name === "hybrid" ? "a" : "an"} ${name} of ${listed(names)}`,
      methods: () => `${fusion} for a linear classifier`,
    };
    return name === "hybrid" ? { ...definition, ...hybridOf(fusion) } : definition;
  },
};
