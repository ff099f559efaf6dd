// What follows from the layers of any architecture, with no device.
import type { Parameter } from "../nn/ops.js";
import { outline, type Outline } from "../nn/outline.js";
import { featuresOf, logitsOf } from "./definition.js";
import { definitionOf } from "./families.js";
import { poolingShapes, type Pooling } from "./pooling.js";
import type { Architecture } from "./stored.js";

/** The backbone, and all that comes after it. */
export function outlinesOf(
  architecture: Architecture,
  classCount: number = 0,
): [backbone: Outline, rest: Outline] {
  const definition = definitionOf(architecture);
  const side = architecture.imageSize;
  const backbone = outline(
    [side, side, 3],
    (layers, images) => definition.backbone(layers, images, {}).pooled,
  );
  const rest = outline(backbone.output.shape.slice(1), (layers, pooled) =>
    logitsOf(definition, layers, featuresOf(definition, layers, pooled), { classCount }),
  );
  return [backbone, rest];
}

/** How many features the model gives for an image. */
export function featureWidthOf(architecture: Architecture): number {
  const [backbone] = outlinesOf(architecture);
  const features = outline(backbone.output.shape.slice(1), (layers, pooled) =>
    featuresOf(definitionOf(architecture), layers, pooled),
  );
  return features.output.shape[1];
}

/** Every tensor, under timm's names. With no classes, there is no head. */
export function modelParameters(architecture: Architecture, classCount: number): Map<string, Parameter> {
  return new Map(outlinesOf(architecture, classCount).flatMap(({ parameters }) => [...parameters]));
}

export function modelShapes(architecture: Architecture, classCount: number): Map<string, number[]> {
  return new Map([...modelParameters(architecture, classCount)].map(([name, { shape }]) => [name, shape]));
}

/** Of a model that answers for a case: its encoder's tensors, and its pooling head's. */
export function pooledShapes(
  architecture: Architecture,
  { kind }: Pooling,
  classCount: number,
): Map<string, number[]> {
  const [, width] = outlinesOf(architecture)[0].output.shape;
  return new Map([...modelShapes(architecture, 0), ...poolingShapes(kind, width, classCount)]);
}

/** How many pixels at the right and bottom of an image lie outside the last whole patch. */
export function unseenMargin(architecture: Architecture): number {
  return architecture.imageSize % (definitionOf(architecture).tokens?.patchSize ?? 1);
}

/** Such as "a hybrid of densenet201 and inception_resnet_v2, at 256 px". */
export function describeArchitecture(architecture: Architecture): string {
  const { title, given } = definitionOf(architecture);
  return given ? title : `${title}, at ${architecture.imageSize} px`;
}
