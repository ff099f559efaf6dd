import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { type ImageRequest, type Prepared, prepareImage } from "../../data/images/prepare.js";
import { decodeFlawless, decodeImage } from "./decode.js";
import { localFiles } from "../storage/local-files.js";

const MOST_WORKERS = 8;

/** A thread takes about as long to start as this many small images take to decode. */
const FILES_PER_WORKER = 64;

type Receive = (request: ImageRequest, answers: Prepared[]) => void;
type Prepare = (request: ImageRequest) => Promise<Prepared[]>;

const onThisThread: Prepare = (request) => prepareImage(request, localFiles, decodeFlawless);

function onWorker(worker: Worker): Prepare {
  return async (request) => {
    worker.postMessage(request);
    const [answers] = (await once(worker, "message")) as [Prepared[]];
    return answers;
  };
}

/** Decodes and resizes in parallel. Files that fail are then tried alone, where the verdict can be trusted. */
export async function prepareAll(requests: ImageRequest[], receive: Receive): Promise<void> {
  const doubtful: ImageRequest[] = [];
  await prepareInParallel(requests, (request, answers) => {
    if (answers.some((answer) => "problem" in answer)) doubtful.push(request);
    else receive(request, answers);
  });
  for (const request of doubtful) receive(request, await prepareImage(request, localFiles, decodeImage));
}

/** Uses this thread and as many others as the work is worth. None outlives the call. */
async function prepareInParallel(requests: ImageRequest[], receive: Receive): Promise<void> {
  const count = Math.min(
    availableParallelism(),
    MOST_WORKERS,
    Math.floor(requests.length / FILES_PER_WORKER),
  );
  // Flags meant for the main script, such as --input-type, would stop a worker from loading.
  const workers = Array.from(
    { length: count },
    () => new Worker(new URL("decode-worker.js", import.meta.url), { execArgv: [] }),
  );
  const waiting = requests.toReversed();

  async function drain(prepare: Prepare): Promise<void> {
    try {
      for (let request = waiting.pop(); request; request = waiting.pop())
        receive(request, await prepare(request));
    } finally {
      waiting.length = 0;
    }
  }

  // Every lane is let finish, since a worker stopped inside libvips can take the process with it.
  const outcomes = await Promise.allSettled([onThisThread, ...workers.map(onWorker)].map(drain));
  await Promise.all(workers.map((worker) => worker.terminate()));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}
