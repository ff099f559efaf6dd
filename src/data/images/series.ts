// Which frames are taken of a video or a DICOM series.
import { InputError, option } from "../../errors.js";
import type { ImageFile } from "./prepare.js";

const DEFAULT_FRAME_RATE = 1;
const MOST_FRAMES = 10_000;

/**
 * Every so many frames are taken, from the first, to come nearest to the rate. A series with no rate of its own,
 * such as the slices of a scan, is taken whole.
 */
export function frameStep(
  count: number,
  ownRate: number | undefined,
  { frameRate = DEFAULT_FRAME_RATE }: ImageFile,
): number {
  const step = ownRate ? Math.max(1, Math.round(ownRate / frameRate)) : 1;
  const taken = Math.ceil(count / step);
  if (taken <= MOST_FRAMES) return step;
  const [found, most] = [taken, MOST_FRAMES].map((frames) => frames.toLocaleString("en"));
  throw new InputError(
    `would give ${found} frames, over the limit of ${most} a file. ${ownRate ? `Lower ${option("frameRate")}, or cut` : "Cut"} it into parts.`,
  );
}
