// Pictures of whole slides: the heat map and the GeoJSON of their tiles, and their contact sheet.
import type { Box, ImageSource, Picture } from "../../data/dataset.js";
import { contactSheet } from "../../data/images/contact-sheet.js";
import { readInOrder } from "../../data/images/in-order.js";
import type { ImageReader } from "../../data/images/prepare.js";
import type { TiledSlide } from "../../data/slides/entries.js";
import { readFeatureFile } from "../../data/slides/feature-files.js";
import { isFeatureFile } from "../../data/slides/names.js";
import { overviewSize, paste, type SlideFacts, whitePicture } from "../../data/slides/slide.js";
import { readOverview } from "../../data/slides/tiles.js";
import { InputError, option } from "../../errors.js";
import { drawChosen, drawTiles, type Measurements, tilesGeoJson } from "../../evaluate/slide-map.js";
import { HEAT_MAP, TILES_GEOJSON } from "../outputs/kinds.js";
import type { Output, Outputs } from "../outputs/outputs.js";
import type { Job } from "./job.js";

const MAP_SIDE = 2048;
/** Up to this many slides, each has a row of the contact sheet. More are shown side by side, without their tiles. */
const MOST_ROWS = 32;
const SHEET = { columns: 6, cell: 384, mostPixels: 64e6 };

/** A file of features has no picture, so its tiles are drawn on white, in a frame that just holds them. */
async function backdropOf(
  reader: ImageReader,
  source: ImageSource,
  boxes: Box[],
  side: number,
): Promise<{ picture: Picture; slide: SlideFacts }> {
  if (!isFeatureFile(source.path)) return readOverview(reader, source, side);
  const slide = {
    width: boxes.reduce((most, { x, width }) => Math.max(most, x + width), 1),
    height: boxes.reduce((most, { y, height }) => Math.max(most, y + height), 1),
  };
  return { picture: whitePicture(overviewSize(slide, side)), slide };
}

function boxesOf(tiles: ImageSource[]): Box[] {
  return tiles.flatMap(({ box }) => box ?? []);
}

/** The tiles are one slide's, and each has a heat from 0 to 1. */
export async function drawSlideMap(
  reader: ImageReader,
  tiles: ImageSource[],
  heats: ArrayLike<number>,
  side: number = MAP_SIDE,
): Promise<{ picture: Picture; slide: SlideFacts }> {
  const boxes = boxesOf(tiles);
  const { picture, slide } = await backdropOf(reader, tiles[0], boxes, side);
  return { picture: drawTiles(picture, slide, boxes, heats), slide };
}

export function slideOutputs(stem: string): [heatMap: Output, geoJson: Output] {
  return [
    { path: `${stem}.tiles.png`, kind: HEAT_MAP, option: "out" },
    { path: `${stem}.geojson`, kind: TILES_GEOJSON, option: "out" },
  ];
}

export interface TileValues {
  /** From 0 to 1. */
  heats: ArrayLike<number>;
  measurements: Measurements;
  /** Each tile's own class. */
  labels?: string[];
}

/** Writes one slide's two files, and gives their paths. */
export async function writeSlideMaps(
  job: Job,
  outputs: Outputs,
  stem: string,
  tiles: ImageSource[],
  { heats, measurements, labels }: TileValues,
): Promise<{ heatMap: string; geoJson?: string }> {
  const { platform } = job;
  const [first] = tiles;
  const [heatMap, geoJson] = slideOutputs(stem);
  const { picture, slide } = await drawSlideMap(platform, tiles, heats);
  await outputs.write(heatMap, await platform.encodeImage(picture, "png"));
  if (isFeatureFile(first.path) && (await readFeatureFile(platform, first)).unit === "microns") {
    job.note(
      `${first.path} places its tiles in µm, and QuPath needs pixels. For its GeoJSON, give the slide's scale with ${option("slideMicrons")} or in a slide_microns column.`,
    );
    return { heatMap: heatMap.path };
  }
  await outputs.write(geoJson, tilesGeoJson(boxesOf(tiles), measurements, { origin: slide.origin, labels }));
  return { heatMap: heatMap.path, geoJson: geoJson.path };
}

/** Each slide in the data's order, darkened but for its chosen tiles, and beside it a few of those. */
export async function slideSheet(job: Job, slides: TiledSlide[]): Promise<Picture> {
  const { platform } = job;
  const { columns } = SHEET;
  const hasRows = slides.length <= MOST_ROWS && !slides.some(({ source }) => isFeatureFile(source.path));
  const side = Math.min(SHEET.cell, Math.floor(Math.sqrt(SHEET.mostPixels / slides.length)));
  const preprocessing = {
    imageSize: side,
    cropFraction: 1,
    cropMode: "center",
    interpolation: "bilinear",
  } as const;
  const onProgress = job.progress("Drawing slides");
  const rows: Picture[][] = [];
  for (const [at, { source, tiles }] of slides.entries()) {
    const cell = whitePicture({ width: side, height: side });
    try {
      const { picture, slide } = await backdropOf(platform, source, boxesOf(tiles), side);
      paste(drawChosen(picture, slide, boxesOf(tiles)), cell, 0, 0);
    } catch (error) {
      // A slide that cannot be opened is among the data's problems. Its cell stays empty, so the order holds.
      if (!(error instanceof InputError)) throw error;
    }
    if (hasRows || at % columns === 0) rows.push([]);
    rows.at(-1)!.push(cell);
    const step = Math.ceil(tiles.length / (columns - 1));
    const shown = hasRows ? tiles.filter((_, tile) => tile % step === step >> 1) : [];
    for await (const { answer } of readInOrder(platform, shown, {
      views: { names: ["evaluation"], preprocessing },
    }))
      if ("pictures" in answer!) rows.at(-1)!.push(answer.pictures[0]);
    onProgress(at + 1, slides.length);
  }
  // A contact sheet is known again by having at least two columns.
  if (rows[0].length === 1) rows[0].push(whitePicture({ width: side, height: side }));
  return contactSheet(rows);
}
