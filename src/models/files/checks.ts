// What a model must satisfy, whichever layout it was read from.
import { InputError } from "../../errors.js";
import type { HostTensor, ViTArchitecture, Weights } from "../stored.js";
import { backboneShapes } from "./architectures.js";

export function checkArchitecture(
  { width, heads, imageSize, patchSize }: ViTArchitecture,
  source: string,
): void {
  if (width % heads !== 0) {
    throw new InputError(
      `${source}: a width of ${width} does not divide into ${heads} heads. Correct one of them.`,
    );
  }
  if (imageSize < patchSize) {
    throw new InputError(
      `${source}: ${imageSize} px images hold no ${patchSize} px patch. Correct one of them.`,
    );
  }
}

/** The backbone's shapes, with whichever square grid the stored position embedding has. */
export function storedShapes(architecture: ViTArchitecture, positions?: HostTensor): Map<string, number[]> {
  const shapes = backboneShapes(architecture);
  const tokens = positions?.shape[1] ?? 0;
  const isSquareGrid = tokens > 1 && Number.isInteger(Math.sqrt(tokens - 1));
  return isSquareGrid ? shapes.set("pos_embed", [1, tokens, architecture.width]) : shapes;
}

export function headShapes(classCount: number, width: number): [string, number[]][] {
  if (classCount === 0) return [];
  return [
    ["head.weight", [classCount, width]],
    ["head.bias", [classCount]],
  ];
}

/** Requires exactly these tensors, with these shapes and finite values. */
export function checkTensors(weights: Weights, shapes: Map<string, number[]>, source: string): void {
  const fix = "Use the config.json that was saved with these weights.";
  for (const [name, shape] of shapes) {
    const tensor = weights.get(name);
    if (!tensor) throw new InputError(`${source} has no tensor ${name}. ${fix}`);
    const [found, expected] = [tensor.shape.join(", "), shape.join(", ")];
    if (found !== expected) {
      throw new InputError(
        `${source}: ${name} has shape [${found}], but the model needs [${expected}]. ${fix}`,
      );
    }
    if (!allFinite(tensor.values)) {
      throw new InputError(
        `${source}: ${name} holds NaN or infinite values. Use weights that have not diverged.`,
      );
    }
  }
  const extra = [...weights.keys()].filter((name) => !shapes.has(name));
  if (extra.length > 0) {
    const listed = extra.slice(0, 4).join(", ") + (extra.length > 4 ? ` and ${extra.length - 4} more` : "");
    throw new InputError(
      `${source} has tensors that are not supported, or that config.json does not describe: ${listed}. ` +
        "Use a plain ViT or DINOv2, with the config.json that was saved with it.",
    );
  }
}

/** One distinct name for each row of the head. */
export function classNames(labels: string[] | undefined, classCount: number, source: string): string[] {
  if (classCount === 0) return [];
  if (!labels) return Array.from({ length: classCount }, (_, index) => String(index));
  if (labels.length !== classCount) {
    throw new InputError(
      `${source} names ${labels.length} classes, but the head has ${classCount}. Correct the names.`,
    );
  }
  // Results are keyed by name, and ImageNet has two classes called "crane".
  const seen = new Set<string>();
  return labels.map((label, index) => {
    const name = seen.has(label) ? `${label} (${index})` : label;
    seen.add(name);
    return name;
  });
}

function allFinite(values: Float32Array): boolean {
  for (let index = 0; index < values.length; index++) if (!Number.isFinite(values[index])) return false;
  return true;
}
