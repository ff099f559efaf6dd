import { createLayers } from "../../../nn/layers.js";
import { featuresOf, logitsOf } from "../../definition.js";
import { priorOffsets } from "../../calibration.js";
import { definitionOf } from "../../families.js";
import { describeArchitecture } from "../../layout.js";
import type { StoredModel } from "../../stored.js";
import { positionResampling } from "../../vit/resize.js";
import { readingSteps } from "../outside-steps.js";
import { answer } from "./answer.js";
import { clahe } from "./clahe.js";
import { ElementType, Graph } from "./graph.js";
import { channelsFirst, nameOf, onnxOps, type Named } from "./ops.js";
import { standardise } from "./standardise.js";

/** A classifier as an ONNX file: its own layers, between the bytes of a cropped image and the probabilities. */
export function encodeOnnx(model: StoredModel): Uint8Array {
  const { architecture, preprocessing, classes, decision } = model;
  const size = architecture.imageSize;
  const input = { name: "pixels", type: ElementType.uint8, shape: [size, size, 3] };
  const output = { name: "probabilities", type: ElementType.float, shape: [classes.length] };
  const graph = new Graph();
  const layers = createLayers(onnxOps(graph, weightsOf(graph, model)));

  let levels = graph.node("Cast", [input.name], { to: ElementType.float });
  if (preprocessing.clahe) levels = clahe(graph, levels, size, preprocessing.clahe);
  const shape = [1, ...input.shape];
  let colours = channelsFirst(graph, graph.node("Div", [levels, graph.scalar(255)]), shape);
  if (preprocessing.standardise) colours = standardise(graph, colours, preprocessing.standardise);
  const images: Named = { shape, name: colours };

  const definition = definitionOf(architecture);
  const { pooled } = definition.backbone(layers, layers.normalise(images, preprocessing), {});
  const logits = logitsOf(definition, layers, featuresOf(definition, layers, pooled), {
    classCount: classes.length,
  });
  const tempered = graph.node("Div", [nameOf(logits), graph.scalar(decision?.temperature ?? 1)]);
  const offsets = priorOffsets(model);
  const calibrated = offsets ? graph.node("Add", [tempered, graph.floats(offsets)]) : tempered;
  graph.node("Softmax", [calibrated], {}, output.name);

  const answers = answer(graph, output.name, model);

  const description = [
    `${describeArchitecture(architecture)}. It takes RGB bytes, resized and cropped as the metadata says.`,
    ...readingSteps(model),
    ...(answers
      ? [`Its class is the output "${answers.name}", or -1 for "not sure", and not always the likeliest.`]
      : []),
  ].join(" ");
  const outputs = answers ? [output, answers] : [output];
  return graph.encode({ input, outputs, description, metadata: metadataOf(model) });
}

/** Adds each weight once. Positions stored for another image size are resampled in the graph. */
function weightsOf(graph: Graph, model: StoredModel): (name: string) => string {
  const added = new Set<string>();
  const resampling = positionResampling(model);
  return (name) => {
    const { shape, values } = model.weights.get(name)!;
    if (!added.has(name)) added.add(graph.floats(values, shape, name));
    if (name !== "pos_embed" || !resampling) return name;
    return graph.node("MatMul", [graph.floats(resampling.values, resampling.shape), name]);
  };
}

/** Each value is JSON. */
function metadataOf({
  architecture,
  preprocessing,
  classes,
  reading,
  decision,
}: StoredModel): Record<string, string> {
  const { positive, threshold, abstainBelow, temperature, classWeights } = decision ?? {};
  const entries = Object.entries({
    classes,
    preprocessing: { imageSize: architecture.imageSize, ...preprocessing },
    reading,
    ...{ temperature, classWeights, positive, threshold, abstainBelow },
  });
  return Object.fromEntries(
    entries.filter(([, value]) => value !== undefined).map(([key, value]) => [key, JSON.stringify(value)]),
  );
}
