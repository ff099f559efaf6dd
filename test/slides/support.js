// Writes synthetic slides. Tiles with equal pixels share their bytes, so a huge slide of mostly glass is a small file.
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import sharp from "sharp";
import { readInOrder } from "#dist/data/images/in-order.js";
import { nodePlatform } from "#dist/node/platform.js";
import { pictureOf } from "../data/support.js";

export const GLASS = [243, 242, 238];
export const PINK = [226, 140, 190];
export const PURPLE = [96, 50, 150];

export const fixture = (name) => readFileSync(new URL(`../fixtures/slides/${name}`, import.meta.url));
/** What the JPEG 2000 fixtures show. */
export const ramp = (x, y) => [120 + 8 * (x >> 1), 40 + 5 * y, 220 - 3 * y - 4 * (x >> 1)];
export const viewing = (imageSize) => ({
  imageSize,
  interpolation: "bilinear",
  cropFraction: 1,
  cropMode: "center",
});

/** Every answer to these sources, with the evaluation view at that size or else the full one. */
export async function answersFor(sources, imageSize, reader = nodePlatform) {
  const views = imageSize && { names: ["evaluation"], preprocessing: viewing(imageSize) };
  const answers = [];
  for await (const { answer } of readInOrder(reader, sources, { views })) answers.push(answer);
  return answers;
}

const TYPES = { text: 2, long: 4, rational: 5, bytes: 7, signed: 9, float: 11 };

/** A TIFF file of pages, each `{ tags, tiles }` or `{ tags, strip }`. A tag's value may be `{ TYPE: values }`. */
export function tiff(pages, { bigEndian = false, ndpi = false } = {}) {
  const numbers = (values, bytes, method = bytes === 2 ? "UInt16" : "UInt32") => {
    const buffer = Buffer.alloc(bytes * values.length);
    values.forEach((value, at) => buffer[`write${method}${bigEndian ? "BE" : "LE"}`](value, bytes * at));
    return buffer;
  };
  const parts = [Buffer.from(bigEndian ? "MM\0*\0\0\0\0" : "II*\0\0\0\0\0"), Buffer.alloc(4)];
  let size = 12;
  const add = (bytes) => {
    parts.push(bytes);
    return (size += bytes.length) - bytes.length;
  };
  function entry([tag, value]) {
    const kind = typeof value === "string" ? "text" : Buffer.isBuffer(value) ? "bytes" : "long";
    const [type, values] = value.constructor === Object ? Object.entries(value)[0] : [kind, value];
    const isRaw = type === "text" || type === "bytes";
    const method = { signed: "Int32", float: "Float" }[type];
    const bytes = isRaw
      ? Buffer.from(type === "text" ? `${values}\0` : values)
      : numbers([values].flat(), 4, method);
    const count = bytes.length / (isRaw ? 1 : type === "rational" ? 8 : 4);
    const field = bytes.length > 4 ? numbers([add(bytes)], 4) : Buffer.concat([bytes], 4);
    return Buffer.concat([numbers([Number(tag), TYPES[type]], 2), numbers([count], 4), field]);
  }
  let link = parts[0].subarray(4);
  const places = new Map();
  const placeOf = (bytes) => places.get(bytes) ?? places.set(bytes, add(bytes)).get(bytes);
  for (const { tags, tiles, strip } of pages) {
    const stored = tiles
      ? { 324: tiles.map(placeOf), 325: tiles.map(({ length }) => length) }
      : { 273: placeOf(strip), 278: tags[257], 279: strip.length };
    const entries = Object.entries({ 258: [8, 8, 8], 262: 2, 277: 3, 284: 1, ...tags, ...stored }).map(entry);
    const directory = Buffer.concat([numbers([entries.length], 2), ...entries, Buffer.alloc(4)]);
    numbers([add(directory)], 4).copy(link);
    link = directory.subarray(-4);
    // In an NDPI file, the link and every tag have four more bytes, for what lies past 4 GiB.
    if (ndpi) add(Buffer.alloc(4 + 4 * entries.length));
  }
  return Buffer.concat(parts);
}

const rgbOf = ({ pixels }) => Buffer.from(pixels.filter((_, at) => at % 4 < 3));
export const jpegOf = ({ width, height, pixels }) =>
  sharp(pixels, { raw: { width, height, channels: 4 } })
    .removeAlpha()
    .jpeg({ quality: 90 })
    .toBuffer();

/**
 * The pages of a pyramid. `marks` are `{ x, y, width, height, colour }` in level-0 pixels, and a colour may be a
 * function of the place. A pixel of a coarser level is the mean of 4 × 4 points.
 */
export async function pyramid({
  width,
  height,
  marks = [],
  downsamples = [1, 4],
  tile = 64,
  glass = GLASS,
  jpeg,
  tags,
}) {
  const encoded = new Map();
  const encode = async (picture) => {
    const key = Buffer.from(picture.pixels).toString("latin1");
    if (!encoded.has(key)) encoded.set(key, jpeg ? await jpegOf(picture) : deflateSync(rgbOf(picture)));
    return encoded.get(key);
  };
  const plain = new Map();
  const plainTile = async (colour) =>
    plain.get(colour) ?? plain.set(colour, await encode(pictureOf(tile, tile, () => colour))).get(colour);
  const holds = (mark, x, y) =>
    x >= mark.x && y >= mark.y && x < mark.x + mark.width && y < mark.y + mark.height;
  const pages = [];
  for (const downsample of downsamples) {
    const [across, down] = [width, height].map((side) => Math.floor(side / downsample));
    const [span, points] = [tile * downsample, Math.min(4, downsample)];
    const tiles = [];
    for (let top = 0; top < down * downsample; top += span) {
      for (let left = 0; left < across * downsample; left += span) {
        const near = marks.filter(
          (mark) =>
            mark.x < left + span &&
            mark.y < top + span &&
            mark.x + mark.width > left &&
            mark.y + mark.height > top,
        );
        const last = near.at(-1);
        const isPlain =
          !last ||
          (Array.isArray(last.colour) &&
            holds(last, left, top) &&
            holds(last, left + span - 1, top + span - 1));
        const meanAt = (column, row) => {
          const sum = [0, 0, 0];
          for (let point = 0; point < points ** 2; point++) {
            const x = left + (column + (point % points) / points) * downsample;
            const y = top + (row + Math.floor(point / points) / points) * downsample;
            const { colour = glass } = near.findLast((mark) => holds(mark, x, y)) ?? {};
            (Array.isArray(colour) ? colour : colour(x, y)).forEach(
              (value, channel) => (sum[channel] += value),
            );
          }
          return sum.map((value) => Math.round(value / points ** 2));
        };
        tiles.push(
          await (isPlain ? plainTile(last?.colour ?? glass) : encode(pictureOf(tile, tile, meanAt))),
        );
      }
    }
    const coding = jpeg ? { 259: 7, 262: 6 } : { 259: 8 };
    const kind = { 254: downsample > 1 ? 1 : 0 };
    pages.push({
      tags: { ...kind, 256: across, 257: down, 322: tile, 323: tile, ...coding, ...tags },
      tiles,
    });
  }
  return pages;
}

export const aperio = (microns) => ({
  270: `Aperio Image Library v12\nsynthetic|AppMag = 20${microns ? `|MPP = ${microns}` : ""}`,
});

/** An SVS file, at 0.5 µm a pixel unless `microns` is another number or null. */
export async function svs({ microns = 0.5, ...slide }) {
  return tiff(await pyramid({ tags: aperio(microns), ...slide }));
}

/** An SVS file of 2 × 2 copies of a JPEG 2000 fixture. */
export function jpeg2000Slide(name, compression, bytes = fixture(name)) {
  const tags = { ...aperio(0.5), 256: 64, 257: 64, 259: compression, 322: 32, 323: 32 };
  return tiff([{ tags, tiles: Array(4).fill(bytes) }]);
}
