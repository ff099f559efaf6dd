// Where nothing names the patients, neighbouring names are held out together, since a camera numbers one patient's
// pictures in a row. Every cut between two runs may part a patient, so there are few, and each is put where the
// pictures or their numbers change most.
import { groupBy } from "../../collections.js";
import type { Sample } from "../dataset.js";
import { splitPath, stemOf } from "../sources/files.js";

/** In each class. It leaves enough for a test, a validation part and up to ten folds. */
const FEWEST_RUNS = 10;

/** Deals files into runs, class by class. They come in the order of their names, each as one of its samples. */
export function cutIntoRuns(files: Sample[]): Sample[][] {
  return [...groupBy(files, ({ split, label }) => `${split} ${label}`).values()].flatMap(runsOf);
}

/** Sorts `2.png` before `10.png`. */
export function naturalKey(path: string): string {
  return path.normalize().replace(/\d+/g, (digits) => digits.padStart(20, "0"));
}

function runsOf(files: Sample[]): Sample[][] {
  const count = Math.min(files.length, Math.max(FEWEST_RUNS, Math.round(Math.sqrt(files.length) / 2)));
  const length = files.length / count;
  const starts = [0];
  for (let run = 1; run < count; run++) {
    // Each cut may move by half a run from where equal runs would put it.
    const [first, end] = [run - 0.5, run + 0.5].map((place) => Math.ceil(place * length));
    const changes = files.slice(first, end).map((file, at) => changeBetween(files[first + at - 1], file));
    const largest = changes.reduce((most, change) => Math.max(most, change));
    const tied = [...changes.keys()].filter((at) => changes[at] === largest);
    starts.push(first + tied[(tied.length - 1) >> 1]);
  }
  return starts.map((start, run) => files.slice(start, starts[run + 1]));
}

/** How likely it is that another patient begins. A change in the names outweighs any in the colours. */
function changeBetween({ image: before }: Sample, { image: after }: Sample): number {
  const [a, b] = [before, after].map(({ path, traits }) => {
    const [folder, name] = splitPath(path);
    const [, stem = name, number = "0"] = /^(.*?)(\d+)\D*$/.exec(stemOf(name)) ?? [];
    return { stem: folder + stem, number: Number(number), traits };
  });
  const names = a.stem === b.stem ? Math.min(1, Math.log10(Math.max(1, b.number - a.number))) : 2;
  if (!a.traits || !b.traits) return names;
  const isResized = a.traits.width !== b.traits.width || a.traits.height !== b.traits.height;
  const colours = Math.hypot(...a.traits.colour.map((level, at) => level - b.traits!.colour[at])) / 255;
  return names + Number(isResized) / 2 + colours;
}
