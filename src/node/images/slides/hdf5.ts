// Reads the HDF5 files in which TRIDENT, STAMP and CLAM save the features of a slide's tiles.
import { resolve } from "node:path";
import type { Dataset, File } from "h5wasm/node";
import { damaged } from "../../../data/images/refusals.js";
import type { RowRange, StoredFeatures } from "../../../data/slides/feature-files.js";
import { InputError } from "../../../errors.js";
import { ELEMENT_TYPES } from "../../../models/io/element-types.js";

type Library = Awaited<typeof import("h5wasm/node").ready>;

const FEATURE_NAMES = ["features", "feats"];
/** 100,000 tiles of the widest encoders fit in this many values. */
const MOST_VALUES = 2 ** 28;
/** The library's memory never shrinks, so it is given this many values at a time. */
const VALUES_AT_ONCE = 2 ** 22;
/** HDF5's classes of type. */
const [INTEGER, FLOAT] = [0, 1];

/** A refusal reads on from the file's name. With `range`, it gives only those rows, and no coords. */
export async function readHdf5(path: string, range?: RowRange): Promise<StoredFeatures> {
  const h5wasm = await import("h5wasm/node");
  const library = await h5wasm.ready;
  library.activate_throwing_error_handler();
  let file: File | undefined;
  try {
    file = new h5wasm.File(resolve(path), "r");
    const find = (name: string): Dataset | undefined => {
      const found = file!.keys().includes(name) && file!.get(name);
      return found instanceof h5wasm.Dataset ? found : undefined;
    };
    const [features, coords] = [FEATURE_NAMES.map(find).find(Boolean), find("coords")];
    if (!features) {
      throw new InputError(
        `has no data set named ${FEATURE_NAMES.join(" or ")}. Give the files of features, and not those that only list the tiles.`,
      );
    }
    return {
      name: features.path.slice(1),
      ...matrixOf(library, features, range),
      coords: coords && !range ? matrixOf(library, coords).values : undefined,
      attributes: Object.assign({}, ...[file, coords, features].map(attributesOf)) as Record<string, unknown>,
    };
  } catch (error) {
    throw error instanceof InputError ? error : damaged("HDF5 cannot read it");
  } finally {
    file?.close();
  }
}

function attributesOf(holder: File | Dataset | undefined): Record<string, unknown> {
  const found: Record<string, unknown> = {};
  for (const [name, attribute] of Object.entries(holder?.attrs ?? {})) {
    try {
      found[name] = attribute.json_value;
    } catch {
      // Those that are needed are plain numbers and text, so one of a type that h5wasm lacks is passed over.
    }
  }
  return found;
}

/** One vector counts as one row, and leading dimensions of 1 are dropped. */
function matrixOf(
  library: Library,
  dataset: Dataset,
  range?: RowRange,
): { values: Float32Array; width: number } {
  const { type, size, littleEndian } = dataset.metadata;
  const shape = dataset.shape ?? [];
  const name = dataset.path.slice(1);
  const [allRows, width] = [shape.at(-2) ?? 1, shape.at(-1) ?? 0];
  const { first: firstRow, count: rows } = range ?? { first: 0, count: allRows };
  if (width === 0 || shape.slice(0, -2).some((length) => length !== 1))
    throw new InputError(`has ${name} of the shape [${shape.join(", ")}]. Save one row for each tile.`);
  if (![INTEGER, FLOAT].includes(type) || !littleEndian)
    throw new InputError(`has ${name} of a type that cannot be read. Save them as float32 or float16.`);
  if (rows * width > MOST_VALUES)
    throw new InputError(`has ${rows}×${width} ${name}, over the limit of 1 GiB a file. Use larger tiles.`);

  const values = new Float32Array(rows * width);
  const step = Math.ceil(VALUES_AT_ONCE / width);
  for (let row = 0; row < rows; row += step) {
    const count = shape.map((length, axis) =>
      axis === shape.length - 2 ? Math.min(step, rows - row) : length,
    );
    const start = shape.map((_, axis) => (axis === shape.length - 2 ? firstRow + row : 0));
    const part =
      type === FLOAT
        ? floatsOf(library, dataset, start, count, size)
        : Float32Array.from(
            dataset.slice(start.map((first, axis) => [first, first + count[axis]])) as Iterable<
              number | bigint
            >,
            Number,
          );
    values.set(part, row * width);
  }
  return { values, width };
}

/** h5wasm's own `slice` refuses float16, which is what STAMP saves, so the bytes are fetched as they are. */
function floatsOf(
  library: Library,
  dataset: Dataset,
  start: number[],
  count: number[],
  size: number,
): Float32Array {
  const bytes = count.reduce((product, length) => product * length, size);
  const pointer = library._malloc(bytes);
  try {
    const [lengths, offsets, strides] = [count, start, count.map(() => 1)].map((each) => each.map(BigInt));
    library.get_dataset_data(dataset.file_id, dataset.path, lengths, offsets, strides, BigInt(pointer));
    const { buffer } = library.HEAPU8.slice(pointer, pointer + bytes);
    return size === 2 ? fromHalves(new Uint16Array(buffer)) : toFloat32(size, buffer);
  } finally {
    library._free(pointer);
  }
}

function toFloat32(size: number, bytes: ArrayBufferLike): Float32Array {
  return ELEMENT_TYPES.get(`F${8 * size}`)!.toFloat32!(bytes);
}

let halfValues: Float32Array | undefined;

/** By a table of every float16, since training reads a large cohort's features again in each epoch. */
function fromHalves(halves: Uint16Array): Float32Array {
  const table = (halfValues ??= toFloat32(
    2,
    Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits).buffer,
  ));
  const values = new Float32Array(halves.length);
  for (let at = 0; at < halves.length; at++) values[at] = table[halves[at]];
  return values;
}
