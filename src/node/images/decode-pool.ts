// Decodes and resizes on several threads, a little ahead of whoever takes the pictures.
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { type ImageRequest, type Prepared, prepareImage } from "../../data/images/prepare.js";
import { addressSpaceLimit } from "../drivers/address-space.js";
import { decodeFile } from "./decode.js";
import { prepareAhead } from "./prepare-ahead.js";

const MOST_WORKERS = 8;
/** Under `ulimit -v`, each thread's heaps are reserved at the model's expense. */
const ADDRESS_SPACE_PER_WORKER = 4 * 2 ** 30;
/** A thread takes about as long to start as this many small images take to decode. */
const FILES_PER_WORKER = 64;
/** Enough to keep the threads busy while a batch is on the GPU, or while one file is slow. */
const FILES_AHEAD = 64;
/** Pictures at their full size may each take hundreds of megabytes. */
const WHOLE_PICTURES_AHEAD = 2;

type Answers = Prepared[] | undefined;

/** A thread, which works on one file at a time. */
class Lane {
  waiting = 0;
  private last: Promise<unknown> = Promise.resolve();
  private closing = false;

  /** With no worker, it is this thread. */
  constructor(private readonly worker?: Worker) {}

  prepare(request: ImageRequest): Promise<Answers> {
    this.waiting++;
    const answers = this.last
      .then(() => (this.closing ? [] : this.run(request)))
      .finally(() => this.waiting--);
    // A failure is thrown when that file's turn comes. A worker that has failed takes no more.
    this.last = answers.catch(() => (this.closing = true));
    return answers;
  }

  private async run(request: ImageRequest): Promise<Answers> {
    if (!this.worker) return prepareAhead(request);
    this.worker.postMessage(request);
    const [answers] = (await once(this.worker, "message")) as [Answers];
    return answers;
  }

  /** It finishes its file first, since a worker stopped inside libvips can take the process with it. */
  async close(): Promise<void> {
    this.closing = true;
    await this.last;
    await this.worker?.terminate();
  }
}

/** Uses this thread and as many others as the work is worth. None outlives the loop that takes the answers. */
export async function* prepareAll(
  requests: Iterable<ImageRequest>,
): AsyncGenerator<[ImageRequest, Prepared]> {
  const lanes = [new Lane()];
  const affordable = Math.floor(addressSpaceLimit() / ADDRESS_SPACE_PER_WORKER);
  const mostWorkers = Math.min(availableParallelism(), MOST_WORKERS, affordable);
  const ahead: [ImageRequest, Promise<Answers>][] = [];

  async function* oldest(): AsyncGenerator<[ImageRequest, Prepared]> {
    const [request, answers] = ahead.shift()!;
    for await (const answer of (await answers) ?? prepareImage(request, decodeFile)) yield [request, answer];
  }

  try {
    let started = 0;
    for (const request of requests) {
      // Flags meant for the main script, such as --input-type, would stop a worker from loading.
      if (++started % FILES_PER_WORKER === 0 && lanes.length <= mostWorkers)
        lanes.push(new Lane(new Worker(new URL("decode-worker.js", import.meta.url), { execArgv: [] })));
      const idlest = lanes.reduce((best, lane) => (lane.waiting <= best.waiting ? lane : best));
      ahead.push([request, idlest.prepare(request)]);
      if (ahead.length >= (request.views || request.maskColours ? FILES_AHEAD : WHOLE_PICTURES_AHEAD))
        yield* oldest();
    }
    while (ahead.length > 0) yield* oldest();
  } finally {
    await Promise.all(lanes.map((lane) => lane.close()));
  }
}
