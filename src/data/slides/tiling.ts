// The scale at which slides are cut: where it comes from, and how large it makes a tile.
import { InputError, option } from "../../errors.js";
import { quoted } from "../../phrases.js";
import type { Tiling, ViewPreprocessing } from "../dataset.js";
import { headingKey } from "../labels.js";
import type { Entry } from "../sources/listing.js";
import { NO_VALUE } from "../tables/row.js";
import { COARSEST_SLIDE, DEFAULT_MICRONS, type SlideFacts } from "./slide.js";
import { gridSize } from "./tissue.js";

/** Enough for all of a 25 × 75 mm slide in tiles of 62 µm. It bounds the time and the memory that one slide takes. */
const MOST_TILES = 500_000;
const SCALE_HEADINGS = ["slide_microns", "mpp"].map(headingKey);

/** Gives each image the options that concern slides, and the scale that its row states. */
export function setTiling(entries: Entry[], { microns, tileSize, slideMicrons }: Tiling): void {
  const tiling = (microns ?? tileSize ?? slideMicrons) ? { microns, tileSize, slideMicrons } : undefined;
  for (const { sample } of entries) {
    const heading = Object.keys(sample.columns ?? {}).find((each) =>
      SCALE_HEADINGS.includes(headingKey(each)),
    );
    const text = heading === undefined ? "" : sample.columns![heading];
    const isStated = text !== "" && !NO_VALUE.test(text);
    const own = isStated ? { ...tiling, rowMicrons: Number(text.replace(",", ".")) } : tiling;
    if (own) for (const source of [sample.image, sample.paired]) if (source) source.tiling = own;
  }
}

export function hasGivenScale(tiling?: Tiling): boolean {
  return (tiling?.rowMicrons ?? tiling?.slideMicrons) !== undefined;
}

/** The side to which a square picture is resized, before its centre is cropped for the network. */
export function viewedSide({ imageSize, cropFraction }: ViewPreprocessing): number {
  return Math.floor(imageSize / cropFraction);
}

/** In level-0 pixels. It follows from the true ratio of the two scales, and never from a level or a magnification. */
export function tileSide(slide: SlideFacts, preprocessing: ViewPreprocessing, tiling: Tiling = {}): number {
  const { microns = DEFAULT_MICRONS, tileSize = viewedSide(preprocessing), rowMicrons } = tiling;
  if (rowMicrons !== undefined && !(rowMicrons > 0 && rowMicrons < COARSEST_SLIDE))
    throw new InputError(
      "has a scale in its row that is not in µm a pixel. Write it as 0.25, and not as 40×.",
    );
  if (slide.microns === undefined) {
    throw new InputError(
      `is a slide that does not state its scale. Give its µm a pixel in a column named ${quoted("slide_microns")}, or with ${option("slideMicrons")}.`,
    );
  }
  // Only a trained model gives a size. The default scale need not be that of its pictures.
  if (tiling.tileSize !== undefined && tiling.microns === undefined) {
    throw new InputError(
      `is a slide, and the model does not say at what scale to cut its tiles. Give the µm a pixel of the pictures that it learnt from with ${option("microns")}.`,
    );
  }
  const side = Math.max(1, Math.round((tileSize * microns) / slide.microns));
  const scale = `${tileSize} pixels at ${microns} µm a pixel`;
  if (side > Math.min(slide.width, slide.height))
    throw new InputError(
      `is smaller than one tile of ${scale}. Check its scale, or lower ${option("microns")}.`,
    );
  if (gridSize(slide, side) > MOST_TILES) {
    const [found, most] = [gridSize(slide, side), MOST_TILES].map((tiles) => tiles.toLocaleString("en"));
    throw new InputError(
      `would have ${found} tiles of ${scale}, over the limit of ${most} a slide. Check its scale, or raise ${option("microns")}.`,
    );
  }
  return side;
}
