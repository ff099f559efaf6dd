// Which frames are taken of a video, an animation or a DICOM series.
import { InputError, option } from "../../errors.js";
import type { ImageFile } from "./prepare.js";

const DEFAULT_FRAME_RATE = 1;
const MOST_FRAMES = 10_000;
/** How far a frame of a steady film may be from its beat, in seconds. A phone's clock wavers by less. */
const MOST_WAVER = 0.1;
/** A frame that comes so many seconds after a moment is still taken for it. It is half a frame of ordinary video. */
const LATENESS = 0.02;

export interface Timing {
  /** When each frame appears, in seconds from the first. */
  times: number[];
  /** When the last frame ends, if that is known. */
  end?: number;
  /** The frames a second that the file states. It is believed only if the times bear it out. */
  rate?: number;
}

export function keepsItsRate({ times, rate }: Timing): boolean {
  return rate !== undefined && times.every((time, index) => Math.abs(time - index / rate) <= MOST_WAVER);
}

/** The frames to take of so many, in order and from 1. A series with no timing, such as a scan's slices, is taken whole. */
export function chooseFrames(count: number, timing: Timing | undefined, file: ImageFile): number[] {
  const { frames: named, frameRate = DEFAULT_FRAME_RATE } = file;
  if (named) return named.filter((frame) => frame <= count).sort((a, b) => a - b);
  if (timing && !keepsItsRate(timing) && !(file.assumesSteadyRate && timing.rate)) {
    const frames = framesOnScreen(timing, frameRate);
    refuseIfMany(frames.length, timing);
    return frames;
  }
  // Every nth frame of a steady film keeps the samples evenly spaced.
  const step = timing ? Math.max(1, Math.round(timing.rate! / frameRate)) : 1;
  const length = Math.ceil(count / step);
  refuseIfMany(length, timing);
  return Array.from({ length }, (_, taken) => 1 + taken * step);
}

/** What a player shows at each of so many moments a second. A frame that stays for several is taken once. */
function framesOnScreen({ times, end = 0 }: Timing, frameRate: number): number[] {
  const lateness = Math.min(LATENESS, 0.5 / frameRate);
  const momentsBefore = (time: number): number => Math.ceil((time - lateness) * frameRate);
  const lastEnd = Math.max(end, times.at(-1)! + 2 * lateness);
  return times.flatMap((time, index) =>
    momentsBefore(time) < momentsBefore(times[index + 1] ?? lastEnd) ? index + 1 : [],
  );
}

function refuseIfMany(taken: number, timing?: Timing): void {
  if (taken <= MOST_FRAMES) return;
  const [found, most] = [taken, MOST_FRAMES].map((frames) => frames.toLocaleString("en"));
  throw new InputError(
    `would give ${found} frames, over the limit of ${most} a file. ${timing ? `Lower ${option("frameRate")}, or cut` : "Cut"} it into parts.`,
  );
}

/** From how many milliseconds each frame stays on screen. */
export function timingOf(milliseconds: number[]): Timing {
  let elapsed = 0;
  const times = milliseconds.map((duration) => ((elapsed += duration) - duration) / 1000);
  return { times, end: elapsed / 1000 };
}

export function steadyTiming(count: number, rate: number): Timing {
  return { times: Array.from({ length: count }, (_, index) => index / rate), rate };
}
