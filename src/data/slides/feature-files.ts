// Features that were made elsewhere. A file holds one slide's, with a row for each tile.
//   TRIDENT, CLAM   `features`, and `coords` in level-0 pixels
//   STAMP           `feats`, and `coords` in µm
import { InputError } from "../../errors.js";
import { counted, quoted } from "../../phrases.js";
import type { Box, ImageSource } from "../dataset.js";
import type { ImageReader } from "../images/prepare.js";
import { answerFor } from "./tiles.js";

/** What an HDF5 file holds, as it stands. */
export interface StoredFeatures {
  /** Of the data set that holds them. */
  name: string;
  /** Row by row. */
  values: Float32Array;
  width: number;
  /** The x and y of each tile's top left corner. */
  coords?: Float32Array;
  /** Those of the file and of its two data sets. */
  attributes: Record<string, unknown>;
}

type Places = Pick<StoredFeatures, "coords" | "attributes">;

export interface RowRange {
  first: number;
  count: number;
}

export interface FeatureKind {
  /** How many features a tile has. */
  width: number;
  /** The name of what made them, if the file gives it. */
  encoder?: string;
}

export interface FeatureFile extends FeatureKind {
  digest: string;
  /** Items × width. */
  features: Float32Array;
  /** Tiles, or numbered rows where the file does not say where they lie. */
  items: ImageSource[];
  /** The unit of the tiles' boxes: level-0 pixels, or µm if the slide's scale is not known. */
  unit?: "pixels" | "microns";
}

export function describeFeatures({ width, encoder }: FeatureKind): string {
  return `${counted(width, "feature")} a tile${encoder === undefined ? "" : ` from ${quoted(encoder)}`}`;
}

/** A file need not name its encoder. */
export function areAlike(one: FeatureKind, other: FeatureKind): boolean {
  return one.width === other.width && (!one.encoder || !other.encoder || one.encoder === other.encoder);
}

function encoderIn({ encoder, extractor }: StoredFeatures["attributes"]): Pick<FeatureKind, "encoder"> {
  const name = [encoder, extractor].find((each) => typeof each === "string");
  return name ? { encoder: name } : {};
}

/** Some of a file's rows, without the cost of reading or hashing the rest. */
export async function readFeatureRows(
  reader: ImageReader,
  path: string,
  rows: RowRange,
): Promise<FeatureKind & { values: Float32Array }> {
  const { values, width, attributes } = (await answerFor(reader, { path }, { features: rows })).features!;
  return { values, width, ...encoderIn(attributes) };
}

/** A file that cannot be used throws an InputError that starts with its path. */
export async function readFeatureFile(reader: ImageReader, source: ImageSource): Promise<FeatureFile> {
  const { path, tiling } = source;
  const microns = tiling?.rowMicrons ?? tiling?.slideMicrons;
  const answer = await answerFor(reader, source, { features: "all" });
  const { digest } = answer;
  const { values, width, name, ...stored } = answer.features!;
  const count = values.length / width;
  // An encoder of whole slides gives one vector, and TRIDENT stores the places of all the tiles beside it.
  const { coords, attributes } = inKnownUnits(name, { ...stored, ...(count === 1 && { coords: undefined }) });
  if (count === 0) throw new InputError(`${path} holds no tiles. Leave it out, or find its tissue again.`);
  if (values.some((value) => !Number.isFinite(value)))
    throw new InputError(`${path} holds features that are NaN or infinite. Make them again, in float32.`);
  if (coords && coords.length !== 2 * count)
    throw new InputError(`${path} has ${count} rows of features, and not as many of coords. Make it again.`);

  const file = { digest, width, features: values, ...encoderIn(attributes) };
  const inMicrons = attributes.unit === "um" || "tile_size_um" in attributes;
  const boxes = coords && boxesOf(coords, attributes, inMicrons ? (microns ?? 1) : 1);
  if (!boxes)
    return { ...file, items: Array.from({ length: count }, (_, at) => ({ path, digest, frame: at + 1 })) };
  return {
    ...file,
    items: boxes.map((box) => ({ ...source, digest, box, isTile: true })),
    unit: inMicrons && !microns ? "microns" : "pixels",
  };
}

/** STAMP's first files state no unit. A tile is 224 there, and stands for 256 µm. */
function inKnownUnits(name: string, { coords, attributes }: Places): Places {
  const isEarlyStamp =
    name === "feats" &&
    coords &&
    !("unit" in attributes || "tile_size_um" in attributes) &&
    Math.round(Number(attributes.tile_size ?? spacingOf(coords))) === 224;
  if (!isEarlyStamp) return { coords, attributes };
  return {
    coords: coords.map((place) => (place * 256) / 224),
    attributes: { ...attributes, tile_size_um: 256 },
  };
}

/** Undefined if the tiles' side is not known, or if two would lie in one place. */
function boxesOf(
  coords: Float32Array,
  attributes: Record<string, unknown>,
  unitsInPixel: number,
): Box[] | undefined {
  // CLAM's `patch_size` is at a level of its own choosing, so the spacing of its grid is the better guide.
  const stated = Number(attributes.patch_size_level0 ?? attributes.tile_size_um ?? attributes.tile_size);
  const side = stated > 0 ? stated : (spacingOf(coords) ?? Number(attributes.patch_size));
  if (!(side > 0)) return undefined;
  const inPixels = (length: number): number => Math.round(length / unitsInPixel);
  const boxes = Array.from({ length: coords.length / 2 }, (_, at) => {
    const [x, y] = [inPixels(coords[2 * at]), inPixels(coords[2 * at + 1])];
    return { x, y, width: Math.max(1, inPixels(side)), height: Math.max(1, inPixels(side)) };
  });
  const places = new Set(boxes.flatMap(({ x, y }) => (x >= 0 && y >= 0 ? `${x} ${y}` : [])));
  return places.size === boxes.length ? boxes : undefined;
}

/** The commonest step from one tile to the next in its row or column. Each piece of tissue may have its own grid. */
function spacingOf(coords: Float32Array): number | undefined {
  const counts = new Map<number, number>();
  for (let at = 2; at < coords.length; at += 2) {
    const [across, down] = [Math.abs(coords[at] - coords[at - 2]), Math.abs(coords[at + 1] - coords[at - 1])];
    if ((across === 0) !== (down === 0)) counts.set(across + down, (counts.get(across + down) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1] || a[0] - b[0])[0]?.[0];
}
