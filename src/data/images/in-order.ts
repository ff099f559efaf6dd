// Reads images as a stream, for jobs that keep none of them.
import type { ImageSource } from "../dataset.js";
import type { ImageReader, ImageRequest, Prepared } from "./prepare.js";

export interface InOrder {
  /** The position of its source. */
  index: number;
  /** Undefined where there was no source to read. A video has an answer for each frame. */
  answer?: Prepared;
  /** How many sources, from the first, have no more answers to come. */
  finished: number;
}

/** Sources that follow one another in one file share a decoding. */
export async function* readInOrder(
  { prepareAll }: ImageReader,
  sources: (ImageSource | undefined)[],
  settings: Pick<ImageRequest, "views" | "frameRate"> = {},
): AsyncGenerator<InOrder> {
  const starts = new WeakMap<ImageRequest, number>();
  function* requests(): Generator<ImageRequest> {
    for (let start = 0, end = 1; start < sources.length; start = end++) {
      const first = sources[start];
      if (!first) continue;
      while (follows(sources[end], sources[end - 1]!)) end++;
      const cuts = sources.slice(start, end) as ImageSource[];
      const request = { ...settings, path: first.path, bitDepth: first.bitDepth, cuts };
      starts.set(request, start);
      yield request;
    }
  }

  let next = 0;
  function* gapsBefore(end: number): Generator<InOrder> {
    for (; next < end; next++) if (!sources[next]) yield { index: next, finished: next };
  }
  for await (const [request, answer] of prepareAll(requests())) {
    const start = starts.get(request)!;
    yield* gapsBefore(start);
    yield { index: start + answer.cut, answer, finished: start };
  }
  yield* gapsBefore(sources.length);
}

function follows(source: ImageSource | undefined, previous: ImageSource): boolean {
  if (source?.path !== previous.path) return false;
  return source.frame && previous.frame ? source.frame >= previous.frame : source.frame === previous.frame;
}
