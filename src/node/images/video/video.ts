// The frames of a video that are taken as samples.
import type { Frame, ImageFile } from "../../../data/images/prepare.js";
import { refuseIfHuge } from "../../../data/images/refusals.js";
import { chooseFrames, keepsItsRate, steadyTiming, type Timing } from "../../../data/images/series.js";
import { InputError } from "../../../errors.js";
import { decodeFrames, frameTimes } from "./frames.js";
import { probe, type Video } from "./probe.js";

const MOST_HOURS = 4;

/** A video that lay inside the file, and what the file says of its frames a second. */
interface Unwrapped {
  path: string;
  rate?: number;
}

export async function* decodeVideo(
  file: ImageFile,
  { path, rate }: Unwrapped = { path: file.path },
): AsyncGenerator<Frame, void> {
  const video = await probe(path);
  refuseIfHuge(video.size.width, video.size.height);
  const bareRate = video.isBare ? rate : undefined;
  const named = file.frames?.toSorted((a, b) => a - b);
  const wanted =
    named ?? framesFor(file, bareRate ? steadyTiming(video.packets, bareRate) : await timingOf(video));

  for await (const { frame, time, picture } of decodeFrames(video, wanted)) {
    yield { frame, time: bareRate ? (frame - 1) / bareRate : time, picture };
    if (frame === named?.at(-1)) return;
  }
}

function framesFor(file: ImageFile, timing: Timing): number[] {
  const hours = timing.times.at(-1)! / 3600;
  if (hours <= MOST_HOURS) return chooseFrames(timing.times.length, timing, file);
  throw new InputError(
    `lasts ${hours.toFixed(1)} hours, over the limit of ${MOST_HOURS}. Cut it into parts.`,
  );
}

/** Packets that keep a steady rate are one to a frame. Of any others, only the decoder knows which give one. */
async function timingOf(video: Video): Promise<Timing> {
  const { rate, lastDuration } = video;
  if (video.times && keepsItsRate({ times: video.times, rate })) return { times: video.times, rate };
  const times = await frameTimes(video);
  return { times, rate, end: times.at(-1)! + lastDuration };
}
