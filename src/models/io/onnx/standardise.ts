import { LEAST_DEVIATION, type Standard } from "../../stored.js";
import type { Graph } from "./graph.js";

/** As the image kernels do it. Takes and gives [N, 3, size, size], from 0 to 1. */
export function standardise(graph: Graph, images: string, { mean, std }: Standard): string {
  const meanOf = (x: string): string => graph.node("ReduceMean", [x], { axes: [2, 3] });
  const offsets = graph.node("Sub", [images, meanOf(images)]);
  const deviation = graph.node("Sqrt", [meanOf(graph.node("Mul", [offsets, offsets]))]);
  const floored = graph.node("Max", [deviation, graph.scalar(LEAST_DEVIATION)]);
  const scaled = graph.node("Mul", [offsets, graph.node("Div", [graph.scalar(std), floored])]);
  const shifted = graph.node("Add", [scaled, graph.scalar(mean)]);
  return graph.node("Clip", [shifted, graph.scalar(0), graph.scalar(1)]);
}
