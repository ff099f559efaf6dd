import { parentPort } from "node:worker_threads";
import { type ImageRequest, prepareImage } from "../../data/images/prepare.js";
import { decodeFlawless } from "./decode.js";
import { localFiles } from "../storage/local-files.js";

async function answer(request: ImageRequest): Promise<void> {
  const answers = await prepareImage(request, localFiles, decodeFlawless);
  const pictures = answers.flatMap((each) => ("pictures" in each ? each.pictures : []));
  parentPort?.postMessage(
    answers,
    pictures.map(({ pixels }) => pixels.buffer as ArrayBuffer),
  );
}

// A rejection ends the worker, and reaches the pool as its error event.
parentPort?.on("message", (request: ImageRequest) => void answer(request));
