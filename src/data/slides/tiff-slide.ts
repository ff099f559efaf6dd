// SVS and other tiled TIFF files, as slides.
import type { Box, Picture } from "../dataset.js";
import { joined } from "../images/jpeg-segments.js";
import { digestOf } from "../images/prepare.js";
import { damaged } from "../images/refusals.js";
import type { Size } from "../images/resample.js";
import type { Seekable } from "../../zip.js";
import { type Level, paste, type Slide, whitePicture } from "./slide.js";
import { isPhilips, micronsOf, numbersOf, type Page } from "./tiff-pages.js";
import { type Codecs, decoderFor, type TileDecoder, unreadableSlide } from "./tiff-tiles.js";

interface StoredLevel extends Level {
  tileSize: Size;
  /** Of each stored tile, row by row. One with no bytes was not scanned. */
  offsets: number[];
  lengths: number[];
  decode: TileDecoder;
}

/** Neighbouring regions share stored tiles, so the latest are kept decoded, up to this many pixels. */
const CACHED_PIXELS = 2 ** 22;
/** How many stored tiles go into the digest, from each of the finest level and the coarsest. */
const SAMPLED_TILES = 64;
/** Aperio's older scanners keep their focal planes in one page, and give the count in this tag. */
const IMAGE_DEPTH = 32997;

/** `pages` are those of the tissue, with the largest first. */
export async function openTiffSlide(file: Seekable, pages: Page[], codecs: Codecs): Promise<Slide> {
  const [largest] = pages;
  const { width, height, tags } = largest;
  const [[depth = 1], [channels = 1]] = await Promise.all(
    [IMAGE_DEPTH, "SamplesPerPixel"].map((tag) => numbersOf(tags, tag)),
  );
  const planes = depth * pages.filter((page) => page.width === width && page.height === height).length;
  if (channels === 1 && planes > 1) throw unreadableSlide(`${planes} pages of one channel each`);
  const levels: StoredLevel[] = [];
  for (const page of pages) {
    const downsample = downsampleOf(page, largest);
    if (downsample && downsample !== levels.at(-1)?.downsample)
      levels.push(await levelOf(file, page, downsample, codecs));
  }
  const tiles = new DecodedTiles(file);
  return {
    facts: {
      width,
      height,
      microns: await micronsOf(largest),
      ...(planes > 1 && { focalPlane: { read: 1, of: planes } }),
    },
    levels,
    isGrey: channels === 1,
    read: (level, box) => tiles.region(level as StoredLevel, box),
    digest: () => sampledDigest(file, levels),
    close() {},
  };
}

/** Undefined for a page of other proportions, which is another picture and no level. */
function downsampleOf(page: Page, largest: Page): number | undefined {
  const ratio = (largest.width + largest.height) / (page.width + page.height);
  // Philips halves each level and then pads it to whole tiles, so a small level's size says little.
  if (isPhilips(largest))
    return page.width < 4 * page.tileSize!.width && page !== largest
      ? undefined
      : 2 ** Math.round(Math.log2(ratio));
  const fits = (downsample: number): boolean =>
    Math.abs(largest.width / downsample - page.width) <= 1 &&
    Math.abs(largest.height / downsample - page.height) <= 1;
  // A level's sides are rounded, so the ratio of the sides is a little off, and would shift the far corner.
  return [2 ** Math.round(Math.log2(ratio)), Math.round(ratio), ratio].find(fits);
}

async function levelOf(file: Seekable, page: Page, downsample: number, codecs: Codecs): Promise<StoredLevel> {
  const { width, height, tags } = page;
  const tileSize = page.tileSize!;
  const [offsets, lengths] = await Promise.all(
    ["TileOffsets", "TileByteCounts"].map((name) => numbersOf(tags, name)),
  );
  const count = Math.ceil(width / tileSize.width) * Math.ceil(height / tileSize.height);
  const decode = await decoderFor(page, codecs);
  // No compression makes a tile twice as large as its pixels.
  const mostBytes = 2 ** 16 + 8 * tileSize.width * tileSize.height;
  if (offsets.length < count || lengths.length < count || lengths.some((length) => length > mostBytes))
    throw damaged("its list of tiles is garbled");
  if (offsets.some((offset, at) => offset + lengths[at] > file.size)) throw damaged("it is cut short");
  return { width, height, downsample, tileSize, offsets, lengths, decode };
}

class DecodedTiles {
  /** By their place in the file, with the one that was used longest ago first. */
  private readonly cache = new Map<number, Promise<Picture>>();

  constructor(private readonly file: Seekable) {}

  async region(level: StoredLevel, box: Box): Promise<Picture> {
    const { width, height } = level.tileSize;
    const columns = Math.ceil(level.width / width);
    const region = whitePicture(box);
    for (let row = Math.floor(box.y / height); row * height < box.y + box.height; row++) {
      const pasting: Promise<void>[] = [];
      for (let column = Math.floor(box.x / width); column * width < box.x + box.width; column++) {
        const index = row * columns + column;
        if (level.lengths[index] === 0) continue;
        const [left, top] = [column * width - box.x, row * height - box.y];
        pasting.push(this.tile(level, index).then((tile) => paste(tile, region, left, top)));
      }
      await Promise.all(pasting);
    }
    return region;
  }

  private tile({ offsets, lengths, decode, tileSize }: StoredLevel, index: number): Promise<Picture> {
    const { cache } = this;
    const offset = offsets[index];
    const tile = cache.get(offset) ?? this.file.slice(offset, lengths[index]).then(decode);
    cache.delete(offset);
    cache.set(offset, tile);
    if ((cache.size - 1) * tileSize.width * tileSize.height > CACHED_PIXELS)
      cache.delete(cache.keys().next().value!);
    return tile;
  }
}

/**
 * Of the compressed length of every tile, and the bytes of a few. It leaves out the header and the label, so a slide
 * is still known for the same one after its patient's name has been taken out.
 */
async function sampledDigest(file: Seekable, levels: StoredLevel[]): Promise<string> {
  const parts: Uint8Array[] = [];
  for (const { width, height, offsets, lengths } of new Set([levels[0], levels.at(-1)!])) {
    parts.push(new TextEncoder().encode(`${width} ${height} ${lengths.join()}`));
    const step = Math.ceil(offsets.length / SAMPLED_TILES);
    for (let at = 0; at < offsets.length; at += step) {
      const digest = await digestOf(await file.slice(offsets[at], lengths[at]));
      parts.push(new TextEncoder().encode(digest));
    }
  }
  return digestOf(joined(parts));
}
