// Runs the user's own FFmpeg, of any version from 2.8 on.
import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { InputError } from "../../../errors.js";

/** Plain containers and streams only. A playlist under a video's name would have ffmpeg open other files and addresses. */
const CONTAINERS = "mov,avi,matroska,mpeg,mpegvideo,mpegts,asf,flv,h264,hevc";

type Program = "ffmpeg" | "ffprobe";

export function inputOf(path: string): string[] {
  return ["-format_whitelist", CONTAINERS, "-i", `file:${resolve(path)}`];
}

/** Its log is read, so it must be plain text. */
export function processOptions(): { env: NodeJS.ProcessEnv; windowsHide: boolean } {
  return { env: { ...process.env, AV_LOG_FORCE_NOCOLOR: "1" }, windowsHide: true };
}

export function run(program: Program, args: string[]): Promise<{ stdout: string; stderr: string }> {
  return promisify(execFile)(program, args, { ...processOptions(), maxBuffer: Infinity });
}

/** Refuses if the program cannot even give its version, which is no fault of any file. */
export async function checkItRuns(program: Program): Promise<void> {
  await run(program, ["-version"]).catch(({ code, stderr }: { code?: string | number; stderr?: string }) => {
    if (code !== "ENOENT") throw faulty(program, stderr?.trim().split("\n").at(-1) || String(code));
    throw new InputError(
      `is a video, and ${program} is not on the PATH to read it. Install FFmpeg, or save the frames as images.`,
    );
  });
}

export function faulty(program: Program, cause: string): InputError {
  return new InputError(
    `is a video, and the ${program} on the PATH fails to read it (${cause}). Install another build of FFmpeg.`,
  );
}

const optionsByPath = new Map<string | undefined, string[]>();

/** The options that read a filter from stdin, and that pass on each frame once. FFmpeg has renamed both. */
export async function renamedOptions(): Promise<string[]> {
  const options = optionsByPath.get(process.env.PATH) ?? [
    ...(await spelling("-filter_script:v", "-/filter:v", "pipe:0")),
    ...(await spelling("-fps_mode", "-vsync", "passthrough")),
  ];
  optionsByPath.set(process.env.PATH, options);
  return options;
}

/** ffmpeg checks the names of its options before it prints its version. */
async function spelling(name: string, otherName: string, value: string): Promise<string[]> {
  try {
    await run("ffmpeg", [name, value, "-version"]);
    return [name, value];
  } catch {
    await checkItRuns("ffmpeg");
    return [otherName, value];
  }
}
