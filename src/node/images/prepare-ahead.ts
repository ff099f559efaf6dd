import type { ImageRequest, Prepared } from "../../data/images/prepare.js";
import { prepareFile } from "./prepare-file.js";

const MOST_BYTES_AHEAD = 16 * 2 ** 20;
const MOST_TILES_AHEAD = 16;

/** All of a file's answers, before they are asked for. Undefined for a series or a slide too long to hold at once. */
export async function prepareAhead(request: ImageRequest): Promise<Prepared[] | undefined> {
  let answers: Prepared[] = [];
  let bytes = 0;
  for await (const answer of prepareFile(request)) {
    if (!("problem" in answer) && answer.slide && (answer.tile || request.cuts.length > MOST_TILES_AHEAD))
      return undefined;
    // How many frames come before a video's damage is found depends on ffmpeg's threads.
    if ("problem" in answer) answers = answers.filter(({ cut }) => cut !== answer.cut);
    answers.push(answer);
    if ("problem" in answer || answer.frame === undefined) continue;
    for (const { pixels } of answer.pictures) bytes += pixels.length;
    if (bytes > MOST_BYTES_AHEAD) return undefined;
  }
  return answers;
}
