// A model in half the bytes, for a page to carry. Only the page that holds one reads it, so it needs no version.
import { product } from "../../autograd/tensor.js";
import type { StoredModel, Weights } from "../stored.js";

/** All of a starting model but the values of its weights. */
export interface PackedDescription extends Pick<
  StoredModel,
  "architecture" | "preprocessing" | "classes" | "antialiasPositions"
> {
  shapes: [name: string, shape: number[]][];
}

const LEVELS = 2 ** 15 - 1;

/**
 * Each weight becomes a 16-bit fraction of the largest in its row, which is several times closer than f16 is.
 * A vector's rows hold one value each, so biases and norms stay exact. The bytes are the peaks, then the fractions.
 */
export function packModel(model: StoredModel): { description: PackedDescription; bytes: Uint8Array } {
  const { architecture, preprocessing, classes, antialiasPositions, weights } = model;
  const shapes: PackedDescription["shapes"] = Array.from(weights, ([name, { shape }]) => [name, shape]);
  const buffer = new ArrayBuffer(4 * rowCount(shapes) + 2 * valueCount(shapes));
  const { peaks, levels } = viewsOf(buffer, shapes);
  let at = 0;
  for (const [index, row] of rowsOf(weights).entries()) {
    const peak = (peaks[index] = row.reduce((most, value) => Math.max(most, Math.abs(value)), 0));
    for (const value of row) levels[at++] = peak && Math.round((value / peak) * LEVELS);
  }
  const description = { architecture, preprocessing, classes, antialiasPositions, shapes };
  return { description, bytes: new Uint8Array(buffer) };
}

export function unpackModel({ shapes, ...model }: PackedDescription, buffer: ArrayBuffer): StoredModel {
  const { peaks, levels } = viewsOf(buffer, shapes);
  const weights: Weights = new Map(
    shapes.map(([name, shape]) => [name, { shape, values: new Float32Array(product(shape)) }]),
  );
  let at = 0;
  for (const [index, row] of rowsOf(weights).entries())
    for (let column = 0; column < row.length; column++) row[column] = (levels[at++] / LEVELS) * peaks[index];
  return { ...model, weights };
}

function viewsOf(
  buffer: ArrayBuffer,
  shapes: PackedDescription["shapes"],
): { peaks: Float32Array; levels: Int16Array } {
  const peaks = new Float32Array(buffer, 0, rowCount(shapes));
  return { peaks, levels: new Int16Array(buffer, peaks.byteLength, valueCount(shapes)) };
}

function rowsOf(weights: Weights): Float32Array[] {
  return [...weights.values()].flatMap(({ shape, values }) => {
    const length = values.length / rowsIn(shape);
    return Array.from({ length: rowsIn(shape) }, (_, row) =>
      values.subarray(row * length, (row + 1) * length),
    );
  });
}

/** Leading axes of 1, as position embeddings have, are passed over. */
function rowsIn(shape: number[]): number {
  return shape.find((size) => size > 1) ?? 1;
}

function rowCount(shapes: PackedDescription["shapes"]): number {
  return shapes.reduce((sum, [, shape]) => sum + rowsIn(shape), 0);
}

function valueCount(shapes: PackedDescription["shapes"]): number {
  return shapes.reduce((sum, [, shape]) => sum + product(shape), 0);
}
