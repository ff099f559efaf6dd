// Lays a grid of tiles over a slide, and tells those that hold tissue from glass. Each tile is judged by itself,
// since the scattered cells of a smear have no outline to find.
import { groupBy } from "../../collections.js";
import type { Box, Picture } from "../dataset.js";
import type { Size } from "../images/resample.js";
import { type Level, levelFor, readRegion, type Slide } from "./slide.js";

type Colour = number[];

/**
 * A tile is first seen at a level where it has at least the fewer of these pixels a side. A lone cell is only a grey
 * speck there, so a tile that is neither clear glass nor plainly tissue is judged again where it has the more.
 */
const FEWEST_PIXELS = { glance: 12, look: 24 };
/** At a glance, a tile is plainly tissue if this much of it is stained, and clear if no pixel absorbs this much. */
const [PLAIN_SHARE, FAINTEST_SPECK] = [0.05, 0.04];
/** At a finer level, about this many pixels are looked at along each side. */
const MOST_PIXELS = 48;
/** A lymphocyte covers a little more than this share of a tile of 224 pixels at 0.5 µm. */
export const LEAST_STAINED_SHARE: number = 0.005;
/** A stain absorbs this much more of one colour than of another. Dust, shadows and a cover slip's edge are grey. */
const LEAST_STAIN = 0.07;
/** In a grey slide, tissue absorbs at least this much of the light. */
const LEAST_DARKNESS = 0.15;
/** The glass's colour is found from about this many tiles, spread over the slide. */
const GLASS_SAMPLES = 256;
/** What may be glass: bright in every channel, and hardly tinted. */
const GLASS = { leastLevel: 160, mostTint: 28, leastShare: 0.02 };
const WHITE = [255, 255, 255];

export function gridSize({ width, height }: Size, side: number): number {
  return Math.ceil(width / side) * Math.ceil(height / side);
}

/** The cell at that place in the grid, counted row by row. Those of the last row and column may be cut short. */
function cellAt(index: number, { width, height }: Size, side: number): Box {
  const columns = Math.ceil(width / side);
  const [x, y] = [(index % columns) * side, Math.floor(index / columns) * side];
  return { x, y, width: Math.min(side, width - x), height: Math.min(side, height - y) };
}

/**
 * The square tiles with tissue, row by row, in level-0 pixels. A tile at the right or bottom edge is moved inwards
 * until it is whole, and is chosen only for what its neighbour does not already show.
 */
export async function* tissueTiles(slide: Slide, side: number): AsyncGenerator<Box> {
  const { facts } = slide;
  const [coarse, fine] = Object.values(FEWEST_PIXELS).map((pixels) => levelFor(slide, side / pixels));
  const glass = glassAmong(await sampledColours(slide, coarse, side));
  const isStained = stainTest(glass, slide.isGrey);
  const isSpeck: PixelTest = (red, green, blue) =>
    Math.min(red / glass[0], green / glass[1], blue / glass[2]) < 1 - FAINTEST_SPECK;
  /** As a share of a whole tile. */
  function shareOf(picture: Picture, level: Level, passes: PixelTest): number {
    const stride = Math.ceil(side / level.downsample / MOST_PIXELS);
    return countIn(picture, stride, passes) / (side / level.downsample / stride) ** 2;
  }
  async function holdsTissue(cell: Box): Promise<boolean> {
    const glance = await readRegion(slide, coarse, cell);
    if (shareOf(glance, coarse, isStained) >= PLAIN_SHARE) return true;
    if (shareOf(glance, coarse, isSpeck) === 0) return false;
    const look = fine === coarse ? glance : await readRegion(slide, fine, cell);
    return shareOf(look, fine, isStained) >= LEAST_STAINED_SHARE;
  }

  for (let index = 0; index < gridSize(facts, side); index++) {
    const cell = cellAt(index, facts, side);
    if (!(await holdsTissue(cell))) continue;
    const [x, y] = [Math.min(cell.x, facts.width - side), Math.min(cell.y, facts.height - side)];
    yield { x, y, width: side, height: side };
  }
}

type PixelTest = (red: number, green: number, blue: number) => boolean;

function countIn({ width, height, pixels }: Picture, stride: number, passes: PixelTest): number {
  let count = 0;
  for (let y = 0; y < height; y += stride) {
    for (let at = y * width * 4; at < (y + 1) * width * 4; at += stride * 4)
      if (passes(pixels[at], pixels[at + 1], pixels[at + 2])) count++;
  }
  return count;
}

/** Pixels are judged against the slide's own glass, which may be dim or yellowed. */
function stainTest(glass: Colour, isGrey?: boolean): PixelTest {
  if (isGrey) return (grey) => 1 - grey / glass[0] >= LEAST_DARKNESS;
  return (red, green, blue) => {
    const r = Math.min(1, red / glass[0]);
    const g = Math.min(1, green / glass[1]);
    const b = Math.min(1, blue / glass[2]);
    return Math.max(r, g, b) - Math.min(r, g, b) >= LEAST_STAIN;
  };
}

async function sampledColours(slide: Slide, level: Level, side: number): Promise<Colour[]> {
  const cells = gridSize(slide.facts, side);
  const colours: Colour[] = [];
  for (let sample = 0; sample < Math.min(cells, GLASS_SAMPLES); sample++) {
    // Steps of the golden ratio never fall into one column of the grid, as equal steps may.
    const index = cells <= GLASS_SAMPLES ? sample : Math.floor(cells * ((sample * 0.618034) % 1));
    const picture = await readRegion(slide, level, cellAt(index, slide.facts, side));
    countIn(picture, Math.ceil(picture.width / 6), (...colour) => colours.push(colour) > 0);
  }
  return colours;
}

/** The commonest colour that may be glass. Pure white is what a scanner fills in where it did not scan. */
function glassAmong(colours: Colour[]): Colour {
  const candidates = colours.filter((colour) => {
    const [least, most] = [Math.min(...colour), Math.max(...colour)];
    return least >= GLASS.leastLevel && least < 254 && most - least <= GLASS.mostTint;
  });
  const alike = groupBy(candidates, (colour) => colour.map((value) => value >> 3).join());
  const commonest = [...alike.values()].reduce((most, some) => (some.length > most.length ? some : most), []);
  if (commonest.length < GLASS.leastShare * colours.length) return WHITE;
  return WHITE.map((_, at) => commonest.reduce((sum, colour) => sum + colour[at], 0) / commonest.length);
}
