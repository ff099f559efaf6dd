// What kind of pictures a data set holds, as far as their colours tell.
import { countsOf } from "../../collections.js";
import type { Picture } from "../dataset.js";

/**
 * `natural` is the colour of living tissue under a lamp, from red to yellow, as in skin, endoscopy and the retina.
 * Any other colour is taken for a stain's. `grey` pictures, such as radiographs and ultrasound, have none.
 */
export type Look = "stained" | "natural" | "grey";

/** In levels of 255, between a pixel's strongest and weakest channel. JPEG leaves a grey picture less than this. */
const LEAST_CHROMA = 4;
/** In degrees from red. Eosin and Giemsa lie below this range, and Papanicolaou's greens and blues beyond it. */
const NATURAL_HUES = { from: -20, to: 60 };

export function lookOf({ pixels }: Picture): Look {
  let [red, green, blue, chroma] = [0, 0, 0, 0];
  for (let at = 0; at < pixels.length; at += 4) {
    const [r, g, b] = [pixels[at], pixels[at + 1], pixels[at + 2]];
    red += r;
    green += g;
    blue += b;
    chroma += Math.max(r, g, b) - Math.min(r, g, b);
  }
  if (chroma / (pixels.length / 4) < LEAST_CHROMA) return "grey";
  const hue = (Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI;
  return hue >= NATURAL_HUES.from && hue <= NATURAL_HUES.to ? "natural" : "stained";
}

export function commonestLook(looks: Look[]): Look {
  const [[commonest] = ["natural" as const]] = [...countsOf(looks)].sort(([, one], [, other]) => other - one);
  return commonest;
}
