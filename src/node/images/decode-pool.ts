// Decodes and resizes on several threads, a little ahead of whoever takes the pictures.
import { availableParallelism } from "node:os";
import { Tinypool } from "tinypool";
import type { ImageRequest, Prepared } from "../../data/images/prepare.js";
import { addressSpaceLimit } from "../drivers/address-space.js";
import { prepareAhead } from "./prepare-ahead.js";
import { prepareFile } from "./prepare-file.js";

const MOST_WORKERS = 8;
/** Under `ulimit -v`, each thread's heaps are reserved at the model's expense. */
const ADDRESS_SPACE_PER_WORKER = 4 * 2 ** 30;
/** Threads take about as long to start as this many small images take to decode, so the first are decoded here. */
const FILES_BEFORE_WORKERS = 64;
/** Enough to keep the threads busy while a batch is on the GPU, or while one file is slow. */
const FILES_AHEAD = 64;
/** Pictures at their full size may each take hundreds of megabytes. */
const WHOLE_PICTURES_AHEAD = 2;

type Answers = Promise<Prepared[] | undefined>;

/** Uses as many threads as the work is worth. None outlives the loop that takes the answers. */
export async function* prepareAll(
  requests: Iterable<ImageRequest>,
): AsyncGenerator<[ImageRequest, Prepared]> {
  let pool: Tinypool | undefined;
  const ahead: [ImageRequest, Answers?][] = [];

  async function* oldest(): AsyncGenerator<[ImageRequest, Prepared]> {
    const [request, answers = prepareAhead(request)] = ahead.shift()!;
    for await (const answer of (await answers) ?? prepareFile(request)) yield [request, answer];
  }

  try {
    let started = 0;
    for (const request of requests) {
      if (++started === FILES_BEFORE_WORKERS) pool = newPool();
      const answers = pool?.run(request) as Answers | undefined;
      // A failure is thrown when that file's turn comes.
      answers?.catch(() => {});
      ahead.push([request, answers]);
      if (ahead.length >= (request.views || request.maskColours ? FILES_AHEAD : WHOLE_PICTURES_AHEAD))
        yield* oldest();
    }
    while (ahead.length > 0) yield* oldest();
  } finally {
    // Each thread finishes its file first, since one that is stopped inside libvips can take the process with it.
    pool?.cancelPendingTasks();
    await Promise.allSettled(ahead.flatMap(([, answers]) => answers ?? []));
    await pool?.destroy();
  }
}

/** Undefined where there is no room for even one thread. */
function newPool(): Tinypool | undefined {
  const affordable = Math.floor(addressSpaceLimit() / ADDRESS_SPACE_PER_WORKER);
  const threads = Math.min(availableParallelism(), MOST_WORKERS, affordable);
  if (threads === 0) return undefined;
  return new Tinypool({
    filename: new URL("decode-worker.js", import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
    // Flags meant for the main script, such as --input-type, would stop a worker from loading.
    execArgv: [],
  });
}
