// CLAHE in ONNX operators, step for step as the image kernels have it, for models that see every image through it.
import { ElementType, type Graph } from "./graph.js";

const [TILES, LEVELS] = [8, 256];

/** Takes and gives [N, size, size, 3], as floats from 0 to 255. */
export function clahe(graph: Graph, pixels: string, size: number, clipLimit: number): string {
  const op = arithmeticOf(graph);
  const tile = Math.ceil(size / TILES);
  // The Y of YCbCr in OpenCV's fixed point, which a float holds exactly.
  const weighted = op("MatMul", pixels, graph.floats([4899, 9617, 1868]));
  const luma = op("Floor", op("Div", op("Add", weighted, 8192), 16384));
  const limit = Math.max(1, Math.floor((Math.min(clipLimit, LEVELS) * tile ** 2) / LEVELS));
  const sums = op("CumSum", clipped(graph, histograms(graph, luma, size), limit), graph.integers([2]));
  const tables = graph.node("Flatten", [op("Round", op("Mul", sums, (LEVELS - 1) / tile ** 2))]);

  // Each pixel blends the tables of its four nearest tiles.
  const centres = range(size).map((pixel) => Math.fround(pixel * Math.fround(1 / tile)) - 0.5);
  const neighbours = [0, 1].map((step) => ({
    tiles: centres.map((centre) => Math.min(Math.max(Math.floor(centre) + step, 0), TILES - 1)),
    weights: centres.map((centre) => 1 - Math.abs(centre - Math.floor(centre) - step)),
  }));
  const shares = neighbours.flatMap((row) =>
    neighbours.map((column) => {
      const entries = graph.node("GatherElements", [tables, binsOf(graph, luma, row.tiles, column.tiles)], {
        axis: 1,
      });
      const weights = op("Mul", graph.floats(row.weights, [size, 1]), graph.floats(column.weights));
      return op("Mul", op("Reshape", entries, graph.integers([0, size, size])), weights);
    }),
  );
  const change = op("Sub", op("Round", op("Sum", ...shares)), luma);
  return op("Clip", op("Add", pixels, op("Unsqueeze", change, graph.integers([3]))), 0, LEVELS - 1);
}

/** [N, tiles, levels]. The last tiles may overhang the image, which is then mirrored about its last pixel. */
function histograms(graph: Graph, luma: string, size: number): string {
  const op = arithmeticOf(graph);
  const [tile, period] = [Math.ceil(size / TILES), Math.max(2 * size - 2, 1)];
  const pixels = range(TILES * tile);
  const mirrored = graph.integers(pixels.map((pixel) => Math.min(pixel % period, period - (pixel % period))));
  const padded = [1, 2].reduce((x, axis) => graph.node("Gather", [x, mirrored], { axis }), luma);
  const tiles = pixels.map((pixel) => Math.floor(pixel / tile));
  const bins = binsOf(graph, padded, tiles, tiles);

  const batch = graph.node("Shape", [luma], { end: 1 });
  const zeros = op(
    "Expand",
    0,
    graph.node("Concat", [batch, graph.integers([TILES ** 2 * LEVELS])], { axis: 0 }),
  );
  const ones = op("Expand", 1, op("Shape", bins));
  const counts = graph.node("ScatterElements", [zeros, bins, ones], { axis: 1, reduction: "add" });
  return op("Reshape", counts, graph.integers([0, TILES ** 2, LEVELS]));
}

/** Every level gets an equal share of what is over the limit, and what remains goes to evenly spaced levels. */
function clipped(graph: Graph, counts: string, limit: number): string {
  const op = arithmeticOf(graph);
  const remainderOf = (x: string, divisor: string): string => graph.node("Mod", [x, divisor], { fmod: 1 });
  const kept = op("Min", counts, limit);
  const excess = op("ReduceSum", op("Sub", counts, kept), graph.integers([2]));
  const remainder = remainderOf(excess, graph.scalar(LEVELS));
  const spacing = op("Floor", op("Div", LEVELS, op("Max", remainder, 1)));
  const levels = graph.floats(range(LEVELS));
  const chosen = op(
    "And",
    op("Equal", remainderOf(levels, spacing), 0),
    op("Less", levels, op("Mul", remainder, spacing)),
  );
  return op("Sum", kept, op("Floor", op("Div", excess, LEVELS)), op("Where", chosen, 1, 0));
}

/** Each pixel's index into the tiles' tables, which are laid end to end. It is given each row's and column's tile. */
function binsOf(graph: Graph, luma: string, rowTiles: number[], columnTiles: number[]): string {
  const rows = graph.floats(
    rowTiles.map((tile) => tile * TILES * LEVELS),
    [rowTiles.length, 1],
  );
  const bins = graph.node("Sum", [luma, rows, graph.floats(columnTiles.map((tile) => tile * LEVELS))]);
  return graph.node("Cast", [graph.node("Flatten", [bins])], { to: ElementType.int64 });
}

/** Adds operators that have no attributes, and takes plain numbers among their inputs. */
function arithmeticOf(graph: Graph): (operator: string, ...inputs: (string | number)[]) => string {
  return (operator, ...inputs) =>
    graph.node(
      operator,
      inputs.map((input) => (typeof input === "number" ? graph.scalar(input) : input)),
    );
}

function range(length: number): number[] {
  return [...Array(length).keys()];
}
