// One run of ffmpeg over a video.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { Picture } from "../../../data/dataset.js";
import { inputOf, processOptions, renamedOptions } from "./ffmpeg.js";
import { FrameLog, LOG_FRAME } from "./frame-log.js";
import type { Video } from "./probe.js";
import { keepField, turned } from "./upright.js";

/**
 * Gives the wanted frames, which are in order and count from 1, and runs no faster than they are taken. It goes on
 * to the end of the video unless the caller stops, and `log` learns of every frame on the way.
 */
export async function* decodeFrames(
  video: Video,
  wanted: number[],
  log: FrameLog = new FrameLog(video),
): AsyncGenerator<{ frame: number; time: number; picture: Picture }> {
  const args = [
    ...["-nostdin", "-nostats", "-v", "repeat+info"],
    // A new frame size would otherwise restart the filters, and their count of frames with them.
    ...["-reinit_filter", "0", "-noautorotate", ...inputOf(video.path), "-map", "0:V:0"],
    ...[...(await renamedOptions()), "-pix_fmt", "rgb0", "-f", "rawvideo", "-"],
  ];
  const child = spawn("ffmpeg", args, processOptions());
  const closed = once(child, "close") as Promise<[number | null]>;
  // If it ends before it has read the filter, its log and its exit code say why.
  child.stdin.on("error", () => {}).end(filterFor(video, wanted));
  const lines = createInterface(child.stderr).on("line", (line) => log.read(line));
  try {
    let taken = 0;
    for await (const pixels of chunksOf(child.stdout, 4 * video.size.width * video.size.height)) {
      const frame = wanted[taken++];
      // The frame was logged before it was written, but the two pipes are read apart.
      while (log.frames.length < frame && !child.stderr.readableEnded) await nextLine(lines);
      if (log.fault) throw log.fault;
      const { time, firstField } = log.frames[frame - 1];
      for (let alpha = 3; alpha < pixels.length; alpha += 4) pixels[alpha] = 255;
      const picture = { ...video.size, pixels };
      if (firstField) keepField(picture, firstField);
      yield { frame, time, picture: turned(picture, video.turn) };
    }
    log.finish((await closed)[0]);
    if (log.fault) throw log.fault;
  } finally {
    child.kill("SIGKILL");
  }
}

/** When each frame appears, which takes decoding them all. */
export async function frameTimes(video: Video): Promise<number[]> {
  const log = new FrameLog(video);
  await decodeFrames(video, [], log).next();
  return log.frames.map(({ time }) => time);
}

function filterFor({ size: { width, height }, lead }: Video, wanted: number[]): string {
  return [
    ...(lead > 0 ? [`trim=start=${lead - 0.001}`] : []),
    `select='${LOG_FRAME};${isAmong(wanted)}'`,
    // The frames' own times may repeat, which the output would not take.
    "setpts=N/TB",
    `scale=${width}:${height}:interl=-1:flags=bicubic+bitexact+accurate_rnd+full_chroma_int`,
  ].join(",");
}

/** A binary search, as an expression in the frame's number `n`, which counts from 0. */
function isAmong(frames: number[]): string {
  if (frames.length <= 1) return `eq(n,${(frames[0] ?? 0) - 1})`;
  const half = frames.length >> 1;
  return `if(lt(n,${frames[half] - 1}),${isAmong(frames.slice(0, half))},${isAmong(frames.slice(half))})`;
}

function nextLine(lines: ReturnType<typeof createInterface>): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      lines.off("line", done).off("close", done);
      resolve();
    };
    lines.on("line", done).on("close", done);
  });
}

async function* chunksOf(stream: Readable, length: number): AsyncGenerator<Uint8Array> {
  let [whole, filled] = [new Uint8Array(length), 0];
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    for (let at = 0; at < chunk.length;) {
      const copied = chunk.copy(whole, filled, at);
      [at, filled] = [at + copied, filled + copied];
      if (filled < length) continue;
      yield whole;
      [whole, filled] = [new Uint8Array(length), 0];
    }
  }
}
