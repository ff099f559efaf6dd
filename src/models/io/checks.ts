// What a model must satisfy, whichever layout it was read from.
import { InputError } from "../../errors.js";
import { membersOf } from "../cnn/members.js";
import { outline } from "../cnn/outline.js";
import { modelShapes } from "../layout.js";
import type { Architecture, HostTensor, Weights } from "../stored.js";

export function checkArchitecture(architecture: Architecture, source: string): void {
  if (architecture.family !== "vit") {
    const starved = membersOf(architecture).find(({ side }) => side === 0);
    if (!starved) return;
    let enough = architecture.imageSize;
    while (outline(starved.define, enough).side === 0) enough++;
    throw new InputError(
      `${source}: ${architecture.imageSize} px images are too small for ${starved.name}. Use ${enough} or more.`,
    );
  }
  const { width, heads, imageSize, patchSize } = architecture;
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

/** The model's shapes. A ViT's position embedding may have whichever square grid it is stored with. */
export function storedShapes(
  architecture: Architecture,
  classCount: number,
  positions?: HostTensor,
): Map<string, number[]> {
  const shapes = modelShapes(architecture, classCount);
  const tokens = positions?.shape[1] ?? 0;
  const isSquareGrid = architecture.family === "vit" && tokens > 1 && Number.isInteger(Math.sqrt(tokens - 1));
  return isSquareGrid ? shapes.set("pos_embed", [1, tokens, architecture.width]) : shapes;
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
        "Use a model with no changes to its architecture, and the config.json that was saved with it.",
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
