// Decodes the tiles in which one page of a TIFF file is stored.
import { InputError } from "../../errors.js";
import type { Picture } from "../dataset.js";
import { isSubsampled, jpeg2000Header } from "../images/jpeg-2000.js";
import { asRgb, frameHeaderOf, joined, partsOf, segmentsOf } from "../images/jpeg-segments.js";
import { damaged } from "../images/refusals.js";
import type { Size } from "../images/resample.js";
import { whitePicture } from "./slide.js";
import { numbersOf, type Page } from "./tiff-pages.js";

/** The decoders that Node and a browser each have their own of. They refuse damaged data with an InputError. */
export interface Codecs {
  jpeg(bytes: Uint8Array): Promise<Picture>;
  /** Gives each pixel's channels in turn. */
  jpeg2000(bytes: Uint8Array): Promise<Uint8Array>;
}

export type TileDecoder = (bytes: Uint8Array) => Promise<Picture>;

const JPEG = 7;
/** Aperio's number for luma and chroma. Its other, those of libvips and of Bio-Formats, and TIFF's own hold RGB. */
const JPEG_2000_YCBCR = 33003;
const JPEG_2000 = [JPEG_2000_YCBCR, 33004, 33005, 34712];
/** None, LZW, Deflate under both of its numbers, and PackBits. */
const LOSSLESS = [1, 5, 8, 32946, 32773];
/** Values of PhotometricInterpretation. */
const [GREY, RGB, YCBCR] = [1, 2, 6];
const MOST_TILE_PIXELS = 4096 ** 2;

export function unreadableSlide(what: string): InputError {
  return new InputError(
    `is a slide with ${what}, which cannot be read. Export it as an SVS or a tiled TIFF, in 8-bit RGB and JPEG.`,
  );
}

/** Refuses a page of a kind that cannot be read. */
export async function decoderFor({ tags, tileSize }: Page, codecs: Codecs): Promise<TileDecoder> {
  const size = tileSize!;
  const [[compression = 1], [colours], [channels = 1], [bits = 1], [planes = 1], [predictor = 1]] =
    await Promise.all(
      [
        "Compression",
        "PhotometricInterpretation",
        "SamplesPerPixel",
        "BitsPerSample",
        "PlanarConfiguration",
        "Predictor",
      ].map((name) => numbersOf(tags, name)),
    );
  if (size.width * size.height > MOST_TILE_PIXELS)
    throw unreadableSlide(`tiles of ${size.width}×${size.height} pixels`);
  if (bits !== 8) throw unreadableSlide(`${bits}-bit values`);
  if (channels > 1 && planes !== 1) throw unreadableSlide("its colours in separate planes");
  const isColour = colours === RGB || (colours === YCBCR && !LOSSLESS.includes(compression));
  if (!(isColour ? [3, 4].includes(channels) : colours === GREY && channels === 1))
    throw unreadableSlide("colours that are neither RGB nor grey");

  if (compression === JPEG) {
    const tables = Uint8Array.from(await numbersOf(tags, "JPEGTables"));
    return jpegDecoder(tables, colours === RGB, size, codecs);
  }
  if (JPEG_2000.includes(compression))
    return jpeg2000Decoder(compression === JPEG_2000_YCBCR || colours === YCBCR, size, codecs);
  if (!LOSSLESS.includes(compression)) throw unreadableSlide(`the compression numbered ${compression}`);
  const { getDecoder } = await import("geotiff");
  const decoder = await getDecoder(compression, {
    tileWidth: size.width,
    tileHeight: size.height,
    planarConfiguration: 1,
    bitsPerSample: Array<number>(channels).fill(bits),
    predictor,
  });
  return async (bytes) => {
    const values = await decoder.decode(new Uint8Array(bytes).buffer).catch(() => new ArrayBuffer(0));
    return pictureOf(new Uint8Array(values), size, channels);
  };
}

/** A tile leaves out the tables that its page's tiles share, and need not say what its channels are. */
function jpegDecoder(tables: Uint8Array, isRgb: boolean, size: Size, codecs: Codecs): TileDecoder {
  const shared = tables.length > 0 ? segmentsOf(tables) : [];
  return (bytes) => {
    const segments = [...shared, ...segmentsOf(bytes)];
    checkSize(frameHeaderOf(segments), size);
    return codecs.jpeg(joined(partsOf(isRgb ? asRgb(segments) : segments)));
  };
}

function jpeg2000Decoder(isYcbcr: boolean, size: Size, codecs: Codecs): TileDecoder {
  return async (bytes) => {
    const header = jpeg2000Header(bytes);
    checkSize(header, size);
    const picture = pictureOf(await codecs.jpeg2000(bytes), header, header.channels.length);
    // OpenJPEG has already converted the colours of a tile whose chroma is subsampled.
    if (isYcbcr && !isSubsampled(header) && !header.transformsColours) convertYcbcr(picture);
    return picture;
  };
}

/** A tile at the edge may be smaller than the others. A codec must not be handed a larger one. */
function checkSize(coded: Size, tile: Size): void {
  if (coded.width > tile.width || coded.height > tile.height)
    throw damaged("a tile does not have the size that its header gives");
}

/** A fourth channel is alpha, and what it hides is glass. */
function pictureOf(values: Uint8Array, size: Size, channels: number): Picture {
  const count = size.width * size.height;
  if (values.length < count * channels) throw damaged("not all of its pixels can be decoded");
  const picture = whitePicture(size);
  const step = channels >= 3 ? 1 : 0;
  for (let from = 0, to = 0; to < count * 4; from += channels, to += 4) {
    if (channels === 4 && values[from + 3] === 0) continue;
    picture.pixels[to] = values[from];
    picture.pixels[to + 1] = values[from + step];
    picture.pixels[to + 2] = values[from + 2 * step];
  }
  return picture;
}

/** To RGB, in place, by the coefficients of JFIF. */
function convertYcbcr({ pixels }: Picture): void {
  const clamped = new Uint8ClampedArray(pixels.buffer);
  for (let at = 0; at < pixels.length; at += 4) {
    const luma = pixels[at];
    const blue = pixels[at + 1] - 128;
    const red = pixels[at + 2] - 128;
    clamped[at] = luma + 1.402 * red;
    clamped[at + 1] = luma - 0.34414 * blue - 0.71414 * red;
    clamped[at + 2] = luma + 1.772 * blue;
  }
}
