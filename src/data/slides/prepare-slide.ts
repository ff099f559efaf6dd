// From a slide's file to the tiles that a network sees.
import { InputError } from "../../errors.js";
import type { Box, Picture, Tiling, ViewPreprocessing } from "../dataset.js";
import { boxText, fitsIn } from "../images/boxes.js";
import type { ImageRequest, Pictures, Prepared } from "../images/prepare.js";
import { damaged, refuseIfHuge } from "../images/refusals.js";
import { signatureOf } from "../images/signature.js";
import { viewOf } from "../images/views.js";
import { type Files, splitPath, stemOf } from "../sources/files.js";
import { type SlideKind, slideKindOf } from "./kinds.js";
import { formatNamed } from "./names.js";
import { levelFor, overviewOf, readRegion, type Slide, type SlideFacts } from "./slide.js";
import { openTiffSlide } from "./tiff-slide.js";
import type { Codecs } from "./tiff-tiles.js";
import { hasGivenScale, tileSide, viewedSide } from "./tiling.js";
import { tissueTiles } from "./tissue.js";

/** What Node or a page provides for reading slides. */
export interface SlideTools {
  files: Files;
  codecs: Codecs;
  /** Opens a slide of a format that only OpenSlide reads. A refusal reads on from the file's name. */
  openSlide(path: string): Promise<Slide>;
  /** Puts a picture where the user can open it, and gives its path. */
  saveThumbnail?(name: string, picture: Picture): Promise<string>;
}

/** What is wanted of a whole slide, in place of its tiles' pictures. */
export interface SlideSurvey {
  /** Lists the tiles with tissue, as a model with this preprocessing cuts them. */
  tiles?: ViewPreprocessing;
  /** Gives one picture of all of it, with at most this many pixels a side. */
  overview?: number;
}

const THUMBNAIL_SIDE = 768;
/** So many tiles are read at once, which keeps a platform's decoding threads busy. */
const TILES_AHEAD = 4;

type Answer = Pictures | { problem: string };

/**
 * Answers for each cut of a slide, or gives undefined if the file is none. A cut with a box is that one tile.
 * A cut without one has an answer for each tile with tissue, as a video has for each frame.
 */
export async function prepareSlide(
  request: ImageRequest,
  tools: SlideTools,
): Promise<AsyncGenerator<Prepared> | undefined> {
  const { path, cuts } = request;
  const hasScale = cuts.some(({ tiling }) => hasGivenScale(tiling));
  const kind = await slideKindOf(tools.files, path, hasScale).catch((error) => {
    // A file that cannot be opened is explained when it is read as a picture.
    if (!(error instanceof InputError)) throw error;
  });
  return kind ? answersFor(kind, request, tools) : undefined;
}

async function* answersFor(
  kind: SlideKind,
  request: ImageRequest,
  tools: SlideTools,
): AsyncGenerator<Prepared> {
  const { path, cuts } = request;
  let slide: Slide | undefined;
  let digest: string;
  try {
    slide = await open(kind, path, tools);
    digest = await slide.digest();
  } catch (error) {
    slide?.close();
    for (const cut of cuts.keys()) yield { cut, ...problemOf(path, error) };
    return;
  }
  try {
    const cutter = new Cutter(slide, digest, request, tools);
    const named = ahead(cuts.keys(), async (cut) => {
      const { box, tiling } = cuts[cut];
      return { cut, answer: box && (await cutter.tile(box, tiling)) };
    });
    for await (const { cut, answer } of named) {
      if (answer) yield { cut, ...answer };
      else for await (const each of cutter.whole(cuts[cut].tiling)) yield { cut, ...each };
    }
  } finally {
    slide.close();
  }
}

async function open(kind: SlideKind, path: string, tools: SlideTools): Promise<Slide> {
  switch (kind.reader) {
    case "tiff":
      return openTiffSlide(kind.file, kind.pages, tools.codecs).catch((error) => {
        // geotiff reads a long tag only when it is asked for, and then finds that the file ends first.
        throw error instanceof RangeError ? damaged("it is cut short") : error;
      });
    case "openslide":
      return tools.openSlide(path);
    case "damaged":
      throw kind.fault;
    case "none":
      throw new InputError(
        `is a slide in the ${formatNamed(path)} format, which cannot be read. Export it from its scanner's viewer as an SVS or a tiled TIFF.`,
      );
  }
}

/** A refusal may already name the file, or read on from its name. */
export function problemOf(path: string, error: unknown): { problem: string } {
  if (!(error instanceof InputError)) throw error;
  return { problem: error.message.startsWith(`${path} `) ? error.message : `${path} ${error.message}` };
}

class Cutter {
  constructor(
    private readonly slide: Slide,
    private readonly digest: string,
    private readonly request: ImageRequest,
    private readonly tools: SlideTools,
  ) {}

  async tile(box: Box, tiling?: Tiling): Promise<Answer> {
    const { slide, request } = this;
    const { path, views, describe } = request;
    try {
      if (!fitsIn(box, slide.facts)) {
        throw new InputError(
          `is ${slide.facts.width}×${slide.facts.height} at level 0, and the tile ${boxText(box)} reaches outside it. ` +
            "Write it as x,y,w,h in level-0 pixels from the top left corner.",
        );
      }
      const downsample = views ? Math.min(box.width, box.height) / viewedSide(views.preprocessing) : 1;
      const level = levelFor(slide, downsample);
      refuseIfHuge(Math.round(box.width / level.downsample), Math.round(box.height / level.downsample));
      const region = await readRegion(slide, level, box);
      const pictures = views?.names.map((view) => viewOf(region, view, views.preprocessing)) ?? [region];
      return { ...this.facts(tiling), pictures, signature: describe ? signatureOf(region) : undefined };
    } catch (error) {
      return problemOf(path, error);
    }
  }

  async *whole(tiling?: Tiling): AsyncGenerator<Answer, void, void> {
    const { path, views, survey } = this.request;
    try {
      if (survey) return yield await this.survey(survey, tiling);
      if (!views) throw new InputError(`is a whole slide. Name one tile, as in ${path}#xywh=0,0,224,224.`);
      const boxes = this.tiles(views.preprocessing, tiling);
      const answers = ahead(boxes, async (tile) => ({ ...(await this.tile(tile, tiling)), tile }));
      for await (const answer of answers) {
        if ("problem" in answer) return yield { problem: answer.problem };
        yield answer;
      }
    } catch (error) {
      yield problemOf(path, error);
    }
  }

  private async survey({ tiles, overview }: SlideSurvey, tiling?: Tiling): Promise<Pictures> {
    const boxes: Box[] = [];
    if (tiles) for await (const box of this.tiles(tiles, tiling)) boxes.push(box);
    const pictures = overview ? [await overviewOf(this.slide, overview)] : [];
    return { ...this.facts(tiling), pictures, tiles: boxes };
  }

  private facts(tiling?: Tiling): Omit<Pictures, "pictures"> & { slide: SlideFacts } {
    const { facts } = this.slide;
    const microns = tiling?.rowMicrons ?? facts.microns ?? tiling?.slideMicrons;
    const { width, height } = facts;
    return { digest: this.digest, size: { width, height }, slide: { ...facts, microns } };
  }

  private async *tiles(preprocessing: ViewPreprocessing, tiling?: Tiling): AsyncGenerator<Box> {
    const { slide, request, tools } = this;
    let found = 0;
    for await (const box of tissueTiles(slide, tileSide(this.facts(tiling).slide, preprocessing, tiling))) {
      found++;
      yield box;
    }
    if (found > 0) return;
    const name = `${stemOf(splitPath(request.path)[1])}.thumbnail.png`;
    const thumbnail = await tools.saveThumbnail?.(name, await overviewOf(slide, THUMBNAIL_SIDE));
    throw new InputError(
      `has no tile with stained tissue. ${thumbnail ? `Its thumbnail is ${thumbnail}. ` : ""}` +
        "If it is blank or unstained, leave it out.",
    );
  }
}

/** Maps in order, with a few items under way at once. It ends only when all of those have. */
async function* ahead<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  work: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const underWay: Promise<Result>[] = [];
  try {
    for await (const item of items) {
      const result = work(item);
      // A failure is thrown when its turn comes.
      result.catch(() => {});
      if (underWay.push(result) >= TILES_AHEAD) yield underWay.shift()!;
    }
    while (underWay.length > 0) yield underWay.shift()!;
  } finally {
    await Promise.allSettled(underWay);
  }
}
