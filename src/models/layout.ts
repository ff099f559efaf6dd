// What a model of any architecture is made of.
import { BACKBONES } from "./cnn/backbones.js";
import { membersOf } from "./cnn/members.js";
import { layerShapes } from "./encoder-block.js";
import { backboneShapes } from "./io/architectures.js";
import { HIDDEN_WIDTH, hybridShapes } from "./hybrid.js";
import type { Architecture } from "./stored.js";

/** The name of the layer that gives the logits. */
export function headOf({ family, name }: Architecture): string {
  return family === "cnn" ? BACKBONES.get(name)!.head : "head";
}

/** Every tensor, under timm's names and in its layouts. With no classes, there is no head. */
export function modelShapes(architecture: Architecture, classCount: number): Map<string, number[]> {
  const { shapes, width } = bodyOf(architecture);
  return new Map([
    ...shapes,
    ...(classCount > 0 ? layerShapes(headOf(architecture), classCount, width) : []),
  ]);
}

function bodyOf(architecture: Architecture): { shapes: [string, number[]][]; width: number } {
  if (architecture.family === "vit")
    return { shapes: [...backboneShapes(architecture)], width: architecture.width };
  const members = membersOf(architecture);
  const width = members.reduce((sum, { channels }) => sum + channels, 0);
  const shapes = members.flatMap(({ prefix, tensors }) =>
    [...tensors].map(([name, { shape }]): [string, number[]] => [prefix + name, shape]),
  );
  if (architecture.name !== "hybrid") return { shapes, width };
  return { shapes: [...shapes, ...hybridShapes(width)], width: HIDDEN_WIDTH };
}

/** Such as "a hybrid of densenet201 and inception_resnet_v2, at 256 px". */
export function describeArchitecture(architecture: Architecture): string {
  const size = `at ${architecture.imageSize} px`;
  if (architecture.family === "cnn") return `${architecture.name}, ${size}`;
  if (architecture.family === "ensemble") {
    const names = new Intl.ListFormat("en-GB").format(architecture.backbones.map(({ name }) => name));
    return `${architecture.name === "hybrid" ? "a hybrid" : "an ensemble"} of ${names}, ${size}`;
  }
  const { depth, width, patchSize } = architecture;
  return `a ViT of ${depth} block${depth === 1 ? "" : "s"}, ${width} wide, patch ${patchSize}, ${size}`;
}
