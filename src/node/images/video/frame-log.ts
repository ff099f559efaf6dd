// What ffmpeg's log says of the frames that it decodes. Its remarks on anything else, such as a flaw in the
// metadata or a warning from its loader, say nothing against a video, and are passed over.
import { damaged } from "../../../data/images/refusals.js";
import { InputError } from "../../../errors.js";
import { faulty } from "./ffmpeg.js";
import type { Video } from "./probe.js";

/**
 * An expression that logs a frame as one number, so that no other thread's words can come between its parts:
 * -7, then 14 digits of microseconds since the first frame, and then its `interlace_type`.
 */
export const LOG_FRAME = "print(-7e15-10*floor(max(t-start_t,0)*1e6+0.5)-interlace_type,32)";
const FRAME = /-7(\d{14})(\d)\.000000$/;
/** By `interlace_type`. */
const FIRST_FIELDS = [undefined, "top", "bottom"] as const;

/** How decoders say that they left part of a frame undecoded, or made it up. */
const PAINTED_OVER = new RegExp(
  `(^\\[[^\\]]+ @ \\w+\\] (${[
    "[Cc]oncealing ",
    "[Ee]rror (while decoding|at) MB",
    "ac-tex damaged",
    "error y=",
    "overread \\d+$",
    "(slice )?CRC mismatch",
    "bytestream end mismatching",
    "Could not find ref with POC",
    "The cu_qp_delta",
  ].join("|")}))|corrupt decoded frame( in stream \\d+)?$`,
);
const FAILED_PACKET =
  /^(\[.*\] )?(Error while decoding stream|Error submitting packet to decoder|Decoding error)/;
const NO_DECODER = /^(\[.*\] )?(Decoder \(codec .*\) not found|Decoding requested, but no decoder)/;
const BAD_OPTION = /^(\[.*\] )?((Unrecognized option|No such filter).*)/;

export interface LoggedFrame {
  /** In seconds from the first. */
  time: number;
  /** Set if it is interlaced. */
  firstField?: "top" | "bottom";
}

export class FrameLog {
  readonly frames: LoggedFrame[] = [];
  /** The first reason to refuse the video. */
  fault?: InputError;
  private failedAtStart = false;

  constructor(private readonly video: Video) {}

  read(line: string): void {
    const [, microseconds, kind] = FRAME.exec(line) ?? [];
    if (microseconds)
      this.frames.push({ time: Number(microseconds) / 1e6, firstField: FIRST_FIELDS[Number(kind)] });
    else this.fault ??= this.faultIn(line);
  }

  /** For when the whole video has been read. Packets that fail before the first frame may only be left from a cut. */
  finish(exitCode: number | null): void {
    const packetsInFrame = this.frames.some(({ firstField }) => firstField) ? 2 : 1;
    const lostSome = this.failedAtStart && this.frames.length * packetsInFrame < this.video.packets;
    if (exitCode !== 0 || lostSome || this.frames.length === 0) this.fault ??= undecodable();
  }

  private faultIn(line: string): InputError | undefined {
    if (NO_DECODER.test(line))
      return new InputError(
        `is a video in the codec ${this.video.codec}, which the ffmpeg on the PATH cannot decode. Install a fuller build of FFmpeg, or export it as H.264.`,
      );
    if (BAD_OPTION.test(line)) return faulty("ffmpeg", BAD_OPTION.exec(line)![2]);
    const failed = FAILED_PACKET.test(line);
    if (failed && this.frames.length === 0) this.failedAtStart = true;
    else if (failed || PAINTED_OVER.test(line)) return undecodable();
    return undefined;
  }
}

function undecodable(): InputError {
  return damaged("ffmpeg cannot decode all of it");
}
