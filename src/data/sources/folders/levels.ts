// The levels of a folder of images, and the facts by which each is judged.
import { countsOf, distinct, groupBy } from "../../../collections.js";
import { nameKey, wordsOf } from "../../labels.js";
import { stemOf } from "../files.js";
import type { FoundImage } from "../listing.js";
import { withoutModality } from "./names.js";

/** All the folders at one depth. */
export class Level {
  /** The images that lie in or below them. */
  readonly images: FoundImage[];
  /** Each name once, however many folders have it. */
  readonly names: string[];
  /** How many folders there are. */
  readonly folders: number;

  constructor(
    readonly depth: number,
    all: FoundImage[],
  ) {
    this.images = all.filter(({ folders }) => folders.length > depth);
    const routes = [
      ...new Map(this.images.map(({ folders }) => [folders.slice(0, depth + 1).join("/"), folders])).values(),
    ];
    this.names = [...groupBy(routes, (route) => nameKey(route[depth])).values()].map(
      ([route]) => route[depth],
    );
    this.folders = routes.length;
  }

  /** Whether nearly all of its names pass the test. */
  mostly(test: (name: string) => boolean): boolean {
    return this.names.filter(test).length >= 0.8 * this.names.length;
  }

  /** Whether its names come again under several parents, as classes do under sites. */
  get repeats(): boolean {
    return this.folders >= 1.5 * this.names.length;
  }

  /** Whether its names differ in their numbers and not in their words, unlike `01_tumour` and `02_stroma`. */
  get isNumbered(): boolean {
    const stems = distinct(this.names.map((name) => name.replace(/\d/g, "")));
    return (
      this.mostly(hasLongNumber) ||
      (this.mostly((name) => /\d/.test(name)) && stems.length <= this.names.length / 2)
    );
  }

  /** What an image would share with its pair, were this the level of modalities. */
  caseOf({ folders, name }: FoundImage): string {
    const route = folders.toSpliced(this.depth, 1).map(nameKey);
    return [...route, withoutModality(stemOf(name), folders[this.depth])].join("/");
  }

  /** The share of its images that have a namesake in another of its folders. */
  get namesakeShare(): number {
    const cases = this.images.map((image) => this.caseOf(image));
    const counts = countsOf(cases);
    return cases.filter((each) => counts.get(each)! > 1).length / cases.length;
  }
}

export function levelsOf(images: FoundImage[]): Level[] {
  const depth = images.reduce((most, { folders }) => Math.max(most, folders.length), 0);
  return Array.from({ length: depth }, (_, at) => new Level(at, images));
}

export function hasLongNumber(name: string): boolean {
  return name.replace(/\D/g, "").length >= 4;
}

/** Whether these names merely count up with few gaps, from no later than `latestStart`, as renamed files do. */
export function areCounted(names: string[], latestStart: number): boolean {
  const numbers = distinct(
    names.map((name) => Number(wordsOf(name).findLast((word) => /^\d/.test(word)) ?? 0)),
  );
  numbers.sort((a, b) => a - b);
  return numbers[0] <= latestStart && numbers.at(-1)! - numbers[0] < 1.25 * numbers.length;
}
