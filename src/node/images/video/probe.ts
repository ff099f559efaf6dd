// What a video's container says of it, with no need to decode it.
import { damaged } from "../../../data/images/refusals.js";
import type { Size } from "../../../data/images/resample.js";
import { checkItRuns, inputOf, run } from "./ffmpeg.js";
import type { Turn } from "./upright.js";

export interface Video {
  path: string;
  codec: string;
  /** With square pixels, before it is turned. */
  size: Size;
  turn: Turn;
  /** The frames a second that it states. */
  rate?: number;
  /** How many of its packets should give a frame, or a field of one. */
  packets: number;
  /** Whether it is a bare stream, whose frames have no times. */
  isBare: boolean;
  /** Of those packets, in seconds from the first. Undefined unless they all have one. */
  times?: number[];
  /** How long the last one lasts. */
  lastDuration: number;
  /** The seconds before a trimmed clip's start, if this FFmpeg would show them, as those before 3.2 do. */
  lead: number;
}

interface Packet {
  pts_time?: string;
  dts_time?: string;
  duration_time?: string;
  /** K marks a key frame, and D one that a trimmed clip keeps but does not show. */
  flags: string;
}

interface Stream extends Partial<Size> {
  codec_name?: string;
  sample_aspect_ratio?: string;
  avg_frame_rate?: string;
  r_frame_rate?: string;
  nb_frames?: string;
  duration?: string;
  duration_ts?: number;
  side_data_list?: { displaymatrix?: string }[];
}

interface Format {
  format_name: string;
  start_time?: string;
  duration?: string;
}

export async function probe(path: string): Promise<Video> {
  const { stdout, stderr } = await run("ffprobe", [
    ...["-v", "error", ...inputOf(path), "-select_streams", "V:0", "-show_streams", "-show_format"],
    ...["-show_entries", "packet=pts_time,dts_time,duration_time,flags", "-of", "json=c=1"],
  ]).catch(async () => {
    await checkItRuns("ffprobe");
    throw damaged("ffmpeg cannot open it as a video");
  });
  const answer = JSON.parse(stdout) as { streams?: Stream[]; packets?: Packet[]; format: Format };
  const { streams: [stream] = [], packets: all = [], format } = answer;
  if (!stream?.width || !stream.height || all.length === 0) throw damaged("ffmpeg finds no pictures in it");

  const isMov = format.format_name.startsWith("mov");
  const packets = shownAmong(all, isMov);
  const times = timesOf(packets);
  const lastDuration = Number(packets.at(-1)?.duration_time) || 0;
  if (times && lacksPackets(times, lastDuration, stream, format, stderr))
    throw damaged("some of its frames are missing");
  const pixelShape = ratioOf(stream.sample_aspect_ratio) ?? 1;
  return {
    path,
    codec: stream.codec_name ?? "unknown",
    size: { width: Math.max(1, Math.round(stream.width * pixelShape)), height: stream.height },
    turn: turnOf(stream),
    rate: ratioOf(stream.avg_frame_rate) ?? ratioOf(stream.r_frame_rate),
    packets: packets.length,
    isBare: ["h264", "hevc"].includes(format.format_name),
    times: times?.map((time) => time - times[0]),
    lastDuration,
    lead: isMov ? Math.max(0, -Number(format.start_time) || 0) : 0,
  };
}

/** A clip that was cut without being encoded again may open with packets that lean on frames it no longer has. */
function shownAmong(packets: Packet[], isMov: boolean): Packet[] {
  const key = Math.max(
    0,
    packets.findIndex(({ flags }) => flags.includes("K")),
  );
  const start = Math.max(Number(packets[key].pts_time ?? -Infinity), isMov ? 0 : -Infinity);
  return packets
    .slice(key)
    .filter(({ flags, pts_time }) => !flags.includes("D") && !(Number(pts_time) < start));
}

/** When each is shown or, in a container that does not say, when it is decoded. */
function timesOf(packets: Packet[]): number[] | undefined {
  return (["pts_time", "dts_time"] as const)
    .map((kind) => packets.map((packet) => Number(packet[kind])))
    .find((times) => times.length > 0 && times.every(Number.isFinite))
    ?.sort((a, b) => a - b);
}

/**
 * A whole video may pause, or end before its sound. So a gap in its times counts only if the container's reader
 * met an error too.
 */
function lacksPackets(
  times: number[],
  lastDuration: number,
  stream: Stream,
  format: Format,
  log: string,
): boolean {
  // FFmpeg shortens the duration of an AVI that is smaller than its header says, and reports no error.
  if (format.format_name === "avi" && Number(stream.nb_frames) > stream.duration_ts! + 1) return true;
  if (!log.includes(`[${format.format_name} @`)) return false;
  const seconds = times.at(-1)! + lastDuration - times[0];
  const gaps = times.slice(1).map((time, at) => time - times[at]);
  const usual = gaps.toSorted((a, b) => a - b)[gaps.length >> 1] ?? lastDuration;
  const endsEarly = Number(stream.duration ?? format.duration) - seconds > usual / 2;
  return endsEarly || gaps.some((gap) => gap > 1.5 * usual);
}

/** Of "30000/1001" or "8:5". Undefined for "0/0", which means unknown. */
function ratioOf(fraction: string = ""): number | undefined {
  const [above, below] = fraction.split(/[/:]/).map(Number);
  return above > 0 && below > 0 ? above / below : undefined;
}

/** The matrix takes the stored (x, y) to (ax + cy, bx + dy). ffprobe prints each of its rows after an address. */
function turnOf({ side_data_list: sideData = [] }: Stream): Turn {
  const matrix = sideData.find(({ displaymatrix }) => displaymatrix)?.displaymatrix;
  const [, a = 1, b = 0, , , c = 0, d = 1] = matrix?.match(/-?\d+/g)?.map(Number) ?? [];
  const transposed = Math.abs(b) > Math.abs(a);
  return { transposed, mirrored: (transposed ? c : a) < 0, flipped: (transposed ? b : d) < 0 };
}
