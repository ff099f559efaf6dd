import { groupBy } from "../../collections.js";
import { type ViewPreprocessing, imageName, type ImageSource, type Picture, type View } from "../dataset.js";
import { boxText } from "./boxes.js";
import type { ImageReader, ImageRequest, Pictures } from "./prepare.js";

/** Keeps pictures until it is closed, in memory or elsewhere. */
export interface PictureCache {
  /** Returns the way to get the picture back. */
  keep(picture: Picture): () => Picture | Promise<Picture>;
  close(): void;
}

/** What Node or a page provides for loading data. */
export interface Platform extends ImageReader {
  cache: PictureCache;
}

export interface ImageCacheOptions {
  preprocessing: ViewPreprocessing;
  views: View[];
  frameRate?: number;
  assumesSteadyRate?: boolean;
  /** Counts image files. */
  onProgress?: (done: number, total: number) => void;
}

/** What was learnt of an image in decoding it. */
export type ImageFacts = Omit<Pictures, "pictures">;

function keyOf(source: ImageSource): string {
  return `${boxText(source.box)} ${imageName(source)}`;
}

/** The views of a set of images, each file decoded once however many samples use it. */
export class ImageCache {
  largestPicture = 0;
  private readonly kept = new Map<string, { facts: ImageFacts; views: ReturnType<PictureCache["keep"]>[] }>();
  private readonly problems = new Map<string, string>();
  private readonly frames = new Map<string, number[]>();

  constructor(
    private readonly platform: Platform,
    private readonly options: ImageCacheOptions,
  ) {}

  async load(sources: ImageSource[]): Promise<void> {
    const { preprocessing, views, frameRate, assumesSteadyRate, onProgress } = this.options;
    const unique = new Map(sources.map((source) => [keyOf(source), source])).values();
    const byFile = groupBy(unique, ({ path, frame }) => `${frame === undefined} ${path}`);
    const common = {
      views: { names: views, preprocessing },
      frameRate,
      assumesSteadyRate,
      describe: true,
    };
    const requests = Array.from(byFile.values(), (cuts) => ({
      ...common,
      path: cuts[0].path,
      bitDepth: cuts[0].bitDepth,
      cuts,
    }));
    let [done, latest]: [number, ImageRequest?] = [0];
    for await (const [request, answer] of this.platform.prepareAll(requests)) {
      const source = { ...request.cuts[answer.cut], path: request.path };
      if ("problem" in answer) this.problems.set(keyOf(source), answer.problem);
      else if (answer.tile)
        this.problems.set(
          keyOf(source),
          `${request.path} is a whole slide, where one picture is needed. If it is the image, name it .svs or .tif.`,
        );
      else this.keep(source, answer);
      if (request !== latest) onProgress?.(++done, requests.length);
      latest = request;
    }
  }

  private keep(source: ImageSource, { pictures, ...facts }: Pictures): void {
    const { frame = source.frame } = facts;
    if (frame !== undefined && source.frame === undefined) {
      if (!this.frames.has(keyOf(source))) this.frames.set(keyOf(source), []);
      this.frames.get(keyOf(source))!.push(frame);
    }
    this.largestPicture = Math.max(
      this.largestPicture,
      ...pictures.map(({ width, height }) => width * height),
    );
    const views = pictures.map((picture) => this.platform.cache.keep(picture));
    this.kept.set(keyOf({ ...source, frame }), { facts, views });
  }

  problemWith(source: ImageSource): string | undefined {
    return this.problems.get(keyOf(source));
  }

  /** The frames that were taken, if the source is a whole video or DICOM series. */
  framesOf(source: ImageSource): number[] | undefined {
    return this.frames.get(keyOf(source));
  }

  /** Undefined for an image that was not loaded. */
  factsOf(source: ImageSource): ImageFacts | undefined {
    return this.kept.get(keyOf(source))?.facts;
  }

  async picture(source: ImageSource, view: View): Promise<Picture> {
    const fetch = this.kept.get(keyOf(source))?.views[this.options.views.indexOf(view)];
    if (!fetch)
      throw new Error(`The ${view} view of ${source.path} was not loaded, or its data set is closed.`);
    return fetch();
  }

  close(): void {
    this.kept.clear();
    this.platform.cache.close();
  }
}
