// An animated GIF or WebP, as ultrasound loops are often shared. It needs no ffmpeg.
import sharp from "sharp";
import type { Frame, ImageFile } from "../../data/images/prepare.js";
import { damaged, refuseIfHuge } from "../../data/images/refusals.js";
import type { Size } from "../../data/images/resample.js";
import { chooseFrames, timingOf } from "../../data/images/series.js";

/** Each frame builds on those before it, so reaching one costs as much as a run of them. A run holds so many pixels. */
const RUN_PIXELS = 2 ** 24;
/** Players show a frame of the `shortest` delay or less for the `usual` one instead. In milliseconds. */
const DELAYS = { shortest: 10, usual: 100 };

interface Animation extends Size {
  delays: number[];
}

/** Undefined for any other file. */
export async function animationIn(bytes: Uint8Array): Promise<Animation | undefined> {
  if (!/^(GIF8|RIFF)$/.test(String.fromCharCode(...bytes.subarray(0, 4)))) return undefined;
  const header = await sharp(bytes, { limitInputPixels: false })
    .metadata()
    .catch(() => undefined);
  if (!header?.delay || (header.pages ?? 1) < 2) return undefined;
  // libvips would take the frames before the cut for the whole.
  if (header.format === "gif" && !isWholeGif(bytes)) throw damaged("some of its frames are missing");
  const delays = header.delay.map((delay) => (delay > DELAYS.shortest ? delay : DELAYS.usual));
  return { width: header.width, height: header.height, delays };
}

/** Its last block ends in a zero, and a semicolon closes the file. Only zeros may pad it. */
function isWholeGif(bytes: Uint8Array): boolean {
  const last = bytes.findLastIndex((byte) => byte !== 0);
  return bytes[last] === 0x3b && bytes[last - 1] === 0;
}

export async function* decodeAnimation(
  bytes: Uint8Array,
  { width, height, delays }: Animation,
  file: ImageFile,
): AsyncGenerator<Frame> {
  refuseIfHuge(width, height);
  const timing = timingOf(delays);
  const wanted = chooseFrames(delays.length, timing, file);
  const frameBytes = 4 * width * height;
  while (wanted.length > 0) {
    const first = wanted[0];
    const end = wanted.findLastIndex((frame) => (frame - first) * width * height < RUN_PIXELS) + 1;
    const frames = wanted.splice(0, end);
    const pages = frames.at(-1)! - first + 1;
    const run = await sharp(bytes, { page: first - 1, pages, failOn: "error", ignoreIcc: true })
      .ensureAlpha()
      .raw()
      .toBuffer()
      .catch(() => {
        throw damaged("not all of its pixels can be decoded");
      });
    for (const frame of frames) {
      const start = (frame - first) * frameBytes;
      const pixels = new Uint8Array(run.subarray(start, start + frameBytes));
      for (let alpha = 3; alpha < pixels.length; alpha += 4) pixels[alpha] = 255;
      yield { frame, time: timing.times[frame - 1], picture: { width, height, pixels } };
    }
  }
}
