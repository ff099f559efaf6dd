import { type ImageRequest, type Prepared, prepareImage } from "../../data/images/prepare.js";
import { decodeFile } from "./decode.js";

const MOST_BYTES_AHEAD = 16 * 2 ** 20;

/** All of a file's answers, before they are asked for. Undefined for a series too long to hold at once. */
export async function prepareAhead(request: ImageRequest): Promise<Prepared[] | undefined> {
  let answers: Prepared[] = [];
  let bytes = 0;
  for await (const answer of prepareImage(request, decodeFile)) {
    // How many frames come before a video's damage is found depends on ffmpeg's threads.
    if ("problem" in answer) answers = answers.filter(({ cut }) => cut !== answer.cut);
    answers.push(answer);
    if ("problem" in answer || answer.frame === undefined) continue;
    for (const { pixels } of answer.pictures) bytes += pixels.length;
    if (bytes > MOST_BYTES_AHEAD) return undefined;
  }
  return answers;
}
