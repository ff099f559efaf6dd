// Frames of a video, through the user's own ffmpeg.
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import type { Decoded, ImageFile } from "../../data/images/prepare.js";
import { damaged, refuseIfHuge } from "../../data/images/refusals.js";
import { frameStep } from "../../data/images/series.js";
import { InputError } from "../../errors.js";

const MOST_HOURS = 4;
/** Plain containers only. A playlist under a video's name would have ffmpeg open other files and addresses. */
const CONTAINERS = "mov,avi,matroska,mpeg,mpegvideo,mpegts,asf";

interface Video {
  /** When upright. */
  width: number;
  height: number;
  /** Frames a second, on average. */
  rate: number;
  seconds: number;
}

/** The part of ffprobe's answer that is asked for. */
interface Probe {
  streams?: {
    width: number;
    height: number;
    avg_frame_rate: string;
    r_frame_rate: string;
    side_data_list?: { rotation?: number }[];
  }[];
  format?: { duration?: string };
}

export async function* decodeVideo(file: ImageFile): AsyncGenerator<Decoded, void> {
  const input = [
    "-v",
    "error",
    "-protocol_whitelist",
    "file",
    "-format_whitelist",
    CONTAINERS,
    "-i",
    `file:${resolve(file.path)}`,
  ];
  const { width, height, rate, seconds } = await probe(input);
  refuseIfHuge(width, height);
  if (seconds > MOST_HOURS * 3600)
    throw new InputError(
      `lasts ${(seconds / 3600).toFixed(1)} hours, over the limit of ${MOST_HOURS}. Cut it into parts.`,
    );

  // Named frames are found among every so many from the first of them, up to the last.
  const named = file.frames?.toSorted((a, b) => a - b);
  const first = named?.[0] ?? 1;
  const step = named
    ? named.map((frame) => frame - first).reduce(commonDivisor) || 1
    : frameStep(seconds * rate, rate, file);
  const filter = `select='gte(n,${first - 1})*not(mod(n-${first - 1},${step}))',scale=${width}:${height}:flags=bicubic+bitexact+accurate_rnd+full_chroma_int`;
  const end = named ? ["-frames:v", String((named.at(-1)! - first) / step + 1)] : [];
  const output = [
    "-map",
    "0:V:0",
    "-vf",
    filter,
    "-vsync",
    "passthrough",
    ...end,
    "-pix_fmt",
    "rgb0",
    "-f",
    "rawvideo",
    "-",
  ];

  const hash = createHash("sha256");
  await pipeline(createReadStream(file.path), hash);
  const digest = hash.digest("hex");
  let taken = 0;
  for await (const pixels of ffmpeg([...input, ...output], 4 * width * height)) {
    for (let alpha = 3; alpha < pixels.length; alpha += 4) pixels[alpha] = 255;
    yield { digest, frame: first + step * taken++, picture: { width, height, pixels } };
    // A recording that was never closed does not say how long it is.
    if (!named) frameStep(taken * step, rate, file);
  }
  if (taken === 0 && !named) throw damaged("it has no frames");
}

function commonDivisor(a: number, b: number): number {
  return b === 0 ? a : commonDivisor(b, a % b);
}

function missing(program: string): InputError {
  return new InputError(
    `is a video, and ${program} is not on the PATH to read it. Install FFmpeg, or save the frames as images.`,
  );
}

async function probe(input: string[]): Promise<Video> {
  const entries = "stream=width,height,avg_frame_rate,r_frame_rate:stream_side_data=rotation:format=duration";
  const { stdout } = await promisify(execFile)("ffprobe", [
    ...input,
    "-select_streams",
    "V:0",
    "-show_entries",
    entries,
    "-of",
    "json",
  ]).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" ? missing("ffprobe") : damaged("ffmpeg cannot open it as a video");
  });
  const { streams: [stream] = [], format } = JSON.parse(stdout) as Probe;
  const rate = [stream?.avg_frame_rate, stream?.r_frame_rate]
    .map((fraction = "") =>
      fraction
        .split("/")
        .map(Number)
        .reduce((frames, seconds) => frames / seconds),
    )
    .find((each) => each > 0 && each < Infinity);
  if (!stream?.width || !rate) throw damaged("ffmpeg finds no pictures in it");
  const isTurned = stream.side_data_list?.some(({ rotation = 0 }) => Math.abs(rotation) % 180 === 90);
  const [width, height] = isTurned ? [stream.height, stream.width] : [stream.width, stream.height];
  return { width, height, rate, seconds: Number(format?.duration) || 0 };
}

/** Runs ffmpeg, no faster than its frames are taken. Any error refuses the file, since ffmpeg would paint over it. */
async function* ffmpeg(args: string[], frameBytes: number): AsyncGenerator<Uint8Array> {
  const child = spawn("ffmpeg", ["-nostdin", "-xerror", ...args], {
    stdio: ["ignore", "pipe", "pipe"],
    windowsHide: true,
  });
  await once(child, "spawn").catch(() => {
    throw missing("ffmpeg");
  });
  const closed = once(child, "close");
  let complained = false;
  child.stderr.on("data", () => (complained = true));
  try {
    let [frame, filled] = [new Uint8Array(frameBytes), 0];
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      for (let at = 0; at < chunk.length && !complained;) {
        const copied = chunk.copy(frame, filled, at);
        [at, filled] = [at + copied, filled + copied];
        if (filled < frameBytes) continue;
        yield frame;
        [frame, filled] = [new Uint8Array(frameBytes), 0];
      }
    }
    const [code] = (await closed) as [number | null];
    if (code !== 0 || complained || filled > 0) throw damaged("ffmpeg cannot decode all of it");
  } finally {
    child.kill();
  }
}
