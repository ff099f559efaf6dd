// What a model must satisfy, whichever layout it was read from.
import { InputError } from "../../errors.js";
import { allFinite, checkShape, checkWeights } from "../../nn/weights.js";
import { definitionOf } from "../families.js";
import { modelShapes, outlinesOf } from "../layout.js";
import type { Architecture, HostTensor, StoredModel, Weights } from "../stored.js";
import { prefixPositions } from "../vit/variations.js";

/** `source` says where the architecture came from, and `sizeSource` its image size. */
export function checkArchitecture(
  architecture: Architecture,
  source: string,
  sizeSource: string = source,
): void {
  const { problem, title, tokens } = definitionOf(architecture);
  if (problem) throw new InputError(`${source}: ${problem}`);
  const { imageSize } = architecture;
  const sizes = tokens
    ? [tokens.patchSize, tokens.width, tokens.depth, tokens.heads, tokens.mlpWidth, 1 + tokens.prefix]
    : [];
  checkShape(`${source}'s architecture`, [imageSize, ...sizes]);
  let enough = Math.max(imageSize, tokens?.patchSize ?? 0);
  while (!outlinesOf({ ...architecture, imageSize: enough })[0].fits) enough++;
  if (enough > imageSize)
    throw new InputError(
      `${sizeSource}: ${imageSize} px images are too small for ${title}. Use ${enough} or more.`,
    );
}

/** For a model that a program passes, which it may have put together itself. Unused tensors do no harm. */
export function checkModel(model: StoredModel): void {
  const { architecture, preprocessing, classes, weights, decision } = model ?? {};
  if (!architecture || !preprocessing || !Array.isArray(classes))
    throw new InputError("A model has architecture, preprocessing, classes and weights, as readModel gives.");
  const { mean, std, cropFraction } = preprocessing;
  const areLevels = (values: number[]): boolean => values?.length === 3 && values.every(Number.isFinite);
  if (
    !areLevels(mean) ||
    !areLevels(std) ||
    Math.min(...std) <= 0 ||
    !(cropFraction > 0 && cropFraction <= 1)
  )
    throw new InputError(
      "A model's preprocessing needs three means, three positive stds and a cropFraction up to 1.",
    );
  if (decision && !(decision.temperature > 0)) throw new InputError("A model's temperature must be over 0.");
  checkWeights(weights);
  checkArchitecture(architecture, "The model");
  const shapes = storedShapes(architecture, classes.length, weights.get("pos_embed"));
  checkTensors(new Map([...weights].filter(([name]) => shapes.has(name))), shapes, "The model");
}

/** The model's shapes. A ViT's position embedding may have whichever square grid it is stored with. */
export function storedShapes(
  architecture: Architecture,
  classCount: number,
  positions?: HostTensor,
): Map<string, number[]> {
  const shapes = modelShapes(architecture, classCount);
  if (architecture.family !== "vit") return shapes;
  const tokens = positions?.shape[1] ?? 0;
  const cells = tokens - prefixPositions(architecture);
  const isSquareGrid = cells > 0 && Number.isInteger(Math.sqrt(cells));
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
    checkFinite(tensor.values, name, source);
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

export function checkFinite(values: Float32Array, name: string, source: string): void {
  if (allFinite(values)) return;
  throw new InputError(
    `${source}: ${name} holds NaN or infinite values. Use weights that have not diverged.`,
  );
}
