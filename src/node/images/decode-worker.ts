import { parentPort } from "node:worker_threads";
import type { ImageRequest } from "../../data/images/prepare.js";
import { prepareAhead } from "./prepare-ahead.js";

async function answer(request: ImageRequest): Promise<void> {
  const answers = await prepareAhead(request);
  // Views are this thread's own to give away. A picture at its full size may be memory that libvips lent.
  const views = request.views
    ? (answers ?? []).flatMap((each) => ("pictures" in each ? each.pictures : []))
    : [];
  parentPort?.postMessage(
    answers,
    views.map(({ pixels }) => pixels.buffer as ArrayBuffer),
  );
}

// A rejection ends the worker, and reaches the pool as its error event.
parentPort?.on("message", (request: ImageRequest) => void answer(request));
