import { boxText } from "./boxes.js";
import { groupBy } from "../../collections.js";
import type { Framing, ImageSource, Picture, View } from "../dataset.js";
import type { Files } from "../sources/files.js";
import type { ImageRequest, Prepared } from "./prepare.js";

/** Keeps pictures until it is closed, in memory or elsewhere. */
export interface PictureCache {
  /** Returns the way to get the picture back. */
  keep(picture: Picture): () => Picture | Promise<Picture>;
  close(): void;
}

/** What Node or a page provides for loading data. */
export interface Platform {
  files: Files;
  cache: PictureCache;
  /** Runs `prepareImage` on every request, in any order. */
  prepareAll(
    requests: ImageRequest[],
    receive: (request: ImageRequest, answers: Prepared[]) => void,
  ): Promise<void>;
}

export interface GalleryOptions {
  framing: Framing;
  views: View[];
  /** Counts image files. */
  onProgress?: (done: number, total: number) => void;
}

interface Kept {
  digest: string;
  /** In the order of the views. */
  pictures: ReturnType<PictureCache["keep"]>[];
}

function keyOf({ path, box }: ImageSource): string {
  return `${boxText(box)} ${path}`;
}

/** The views of a set of images, each file decoded once however many samples use it. */
export class Gallery {
  largestPicture = 0;
  private readonly kept = new Map<string, Kept>();
  private readonly problems = new Map<string, string>();

  constructor(
    private readonly platform: Platform,
    private readonly options: GalleryOptions,
  ) {}

  async load(sources: ImageSource[]): Promise<void> {
    const { framing, views, onProgress } = this.options;
    const unique = new Map(sources.map((source) => [keyOf(source), source])).values();
    const requests = Array.from(
      groupBy(unique, ({ path }) => path),
      ([path, cuts]) => ({ path, boxes: cuts.map(({ box }) => box), views, framing }),
    );
    let done = 0;
    await this.platform.prepareAll(requests, ({ path, boxes }, answers) => {
      answers.forEach((answer, at) => this.record({ path, box: boxes[at] }, answer));
      onProgress?.(++done, requests.length);
    });
  }

  private record(source: ImageSource, answer: Prepared): void {
    if ("problem" in answer) {
      this.problems.set(keyOf(source), answer.problem);
      return;
    }
    this.largestPicture = Math.max(
      this.largestPicture,
      ...answer.pictures.map(({ width, height }) => width * height),
    );
    const pictures = answer.pictures.map((picture) => this.platform.cache.keep(picture));
    this.kept.set(keyOf(source), { digest: answer.digest, pictures });
  }

  problemWith(source: ImageSource): string | undefined {
    return this.problems.get(keyOf(source));
  }

  /** Of the file's bytes. Undefined for an image that was not loaded. */
  digest(source: ImageSource): string | undefined {
    return this.kept.get(keyOf(source))?.digest;
  }

  async picture(source: ImageSource, view: View): Promise<Picture> {
    const fetch = this.kept.get(keyOf(source))?.pictures[this.options.views.indexOf(view)];
    if (!fetch)
      throw new Error(`The ${view} view of ${source.path} was not loaded, or its data set is closed.`);
    return fetch();
  }

  close(): void {
    this.kept.clear();
    this.platform.cache.close();
  }
}
