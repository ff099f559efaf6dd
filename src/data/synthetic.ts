import { Random } from "../random.js";
import type { Picture } from "./dataset.js";

type Colour = [red: number, green: number, blue: number];

/** A smooth lesion is round, pale and even. A lobed one is ragged, redder and crossed by vessels. */
const KINDS = [
  {
    label: "synthetic-smooth",
    raggedness: 0.04,
    vessels: 0.1,
    tint: [232, 190, 165],
    enhanced: [170, 205, 190],
  },
  { label: "synthetic-lobed", raggedness: 0.2, vessels: 0.8, tint: [170, 70, 85], enhanced: [105, 55, 30] },
] satisfies { label: string; raggedness: number; vessels: number; tint: Colour; enhanced: Colour }[];

const TISSUE: Colour = [205, 130, 120];
const ENHANCED_TISSUE: Colour = [85, 130, 125];

/** At one point: how far it is inside the lesion and on a vessel (0 to 1), and how brightly it is lit. */
type Scene = (x: number, y: number) => { inside: number; vessel: number; light: number };

/**
 * A generated lesion, seen twice from the same place: in ordinary light, and enhanced so that its class is
 * plainer. Classes alternate with the index. Nothing in it comes from a patient.
 */
export function syntheticPair(
  index: number,
  seed: number,
  size: number,
): { image: Picture; paired: Picture; label: string } {
  const kind = KINDS[index % KINDS.length];
  const random = new Random("synthetic", seed, index);
  const scene = randomScene(kind, random);
  const varied = (colour: Colour): Colour => colour.map((level) => level + random.uniform(-12, 12)) as Colour;
  const ordinary = { tissue: varied(TISSUE), lesion: varied(kind.tint), vesselDepth: 0.2, noise: 10 };
  const enhanced = {
    tissue: varied(ENHANCED_TISSUE),
    lesion: varied(kind.enhanced),
    vesselDepth: 0.7,
    noise: 4,
  };
  return {
    image: paint(scene, size, ordinary, random),
    paired: paint(scene, size, enhanced, random),
    label: kind.label,
  };
}

function randomScene({ raggedness, vessels }: (typeof KINDS)[number], random: Random): Scene {
  const [centreX, centreY] = [random.uniform(0.38, 0.62), random.uniform(0.38, 0.62)];
  const radius = random.uniform(0.2, 0.32);
  const lobes = 4 + random.below(4);
  const [turn, heading] = [random.uniform(0, 2 * Math.PI), random.uniform(0, 2 * Math.PI)];
  const brightness = random.uniform(0.9, 1.1);
  return (x, y) => {
    const [dx, dy] = [x - centreX, y - centreY];
    const distance = Math.hypot(dx, dy);
    const edge = radius * (1 + raggedness * Math.sin(lobes * Math.atan2(dy, dx) + turn));
    const inside = Math.min(1, Math.max(0, 0.5 + (edge - distance) / 0.04));
    const along = dx * Math.cos(heading) + dy * Math.sin(heading);
    const across = dy * Math.cos(heading) - dx * Math.sin(heading);
    const vessel = inside * vessels * Math.max(0, Math.sin(55 * along + 2 * Math.sin(25 * across))) ** 2;
    return { inside, vessel, light: brightness * (1 - 0.4 * distance ** 2) };
  };
}

interface Lighting {
  tissue: Colour;
  lesion: Colour;
  vesselDepth: number;
  noise: number;
}

function paint(
  scene: Scene,
  size: number,
  { tissue, lesion, vesselDepth, noise }: Lighting,
  random: Random,
): Picture {
  const pixels = new Uint8ClampedArray(size * size * 4).fill(255);
  for (let at = 0; at < size * size; at++) {
    const { inside, vessel, light } = scene(((at % size) + 0.5) / size, (Math.floor(at / size) + 0.5) / size);
    const grain = random.uniform(-noise, noise);
    for (let channel = 0; channel < 3; channel++) {
      const colour = tissue[channel] + inside * (lesion[channel] - tissue[channel]);
      pixels[at * 4 + channel] = colour * light * (1 - vesselDepth * vessel) + grain;
    }
  }
  return { width: size, height: size, pixels: new Uint8Array(pixels.buffer) };
}
