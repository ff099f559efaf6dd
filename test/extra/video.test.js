// Needs ffmpeg and ffprobe on the PATH.
import { execFileSync } from "node:child_process";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readPicture } from "#dist/data/images/prepare.js";
import { nodePlatform } from "#dist/node/platform.js";
import { assertMessages, colourAt, folderWith, options, refusal } from "../data/support.js";
import { inspectData } from "../support/jobs.js";

const scratch = folderWith({});

/** 35 frames. Frame n, from 1, has a red level of 7(n - 1), and green on its left half. */
function clip(name, { rate = 10, settings = [] } = {}) {
  const source = `color=s=64x32:r=${rate},format=rgb24,geq=r=7*N:g='255*lt(X,W/2)':b=0`;
  execFileSync("ffmpeg", [
    "-v",
    "error",
    "-f",
    "lavfi",
    "-i",
    source,
    "-frames:v",
    "35",
    ...settings,
    join(scratch, name),
  ]);
  return readFileSync(join(scratch, name));
}
const MP4 = clip("1.mp4", { settings: ["-pix_fmt", "yuv420p", "-movflags", "faststart"] });
const MKV = clip("1.mkv", { settings: ["-c:v", "ffv1"] });
const AVI = clip("1.avi", { settings: ["-c:v", "mjpeg", "-q:v", "2"] });

async function read(files, { data = "", ...reading } = {}) {
  const { dataset, ...inspection } = await inspectData([join(folderWith(files), data)], {
    ...options,
    ...reading,
  });
  const shown = async (sample) =>
    1 + Math.round(colourAt(await dataset.picture(sample, "image", "training"), 0, 0)[0] / 7);
  const frames = dataset.samples.map(({ image }) => image.frame);
  assert.equal(await Promise.all(dataset.samples.map(shown)), frames);
  return { ...dataset, ...inspection, frames };
}

test("a video gives its frames at the stated rate, in one group", async () => {
  const { frames, samples, warnings } = await read({ "a/1.mp4": MP4, "a/-2 #.MKV": MKV, "b/3.avi": AVI });
  assert.equal(frames, Array(3).fill([1, 11, 21, 31]).flat());
  assert.is(new Set(samples.map(({ group }) => group)).size, 3);
  assert.match(warnings.join(), "Took 12 frames of 3 files");
  assert.equal((await read({ "a/1.mp4": MP4 }, { frameRate: 0.5 })).frames, [1, 21]);
  assert.is((await read({ "a/1.mp4": MP4 }, { frameRate: 99 })).frames.length, 35);
});

test("a manifest may name frames, in any order", async () => {
  const sheet = "image,label\n1.mp4#frame=20,a\n1.mp4#frame=2,b\n1.mp4#frame=14,a\n1.mp4#frame=38,a";
  const { frames, problems, duplicates } = await read(
    { "1.mp4": MP4, "data.csv": sheet },
    { data: "data.csv" },
  );
  assert.equal([frames, duplicates], [[20, 2, 14], []]);
  assertMessages(problems, [/row 5: \S+ has no frame 38/]);
});

test("a video too long to decode ahead is streamed whole", async () => {
  const preprocessing = { ...options.preprocessing, imageSize: 512 };
  assert.is((await read({ "a/1.mkv": MKV }, { preprocessing, frameRate: 10 })).frames.length, 35);
});

test("a phone's video is upright", async () => {
  // The matrix of the track's header, turned by a quarter.
  const turned = Buffer.from(MP4);
  const matrix = turned.indexOf("tkhd") + 44;
  [0, 0x10000, 0, -0x10000, 0].forEach((value, at) => turned.writeInt32BE(value, matrix + 4 * at));
  const picture = await readPicture(nodePlatform, { path: join(folderWith({ "1.mov": turned }), "1.mov") });
  assert.equal(
    [picture.width, picture.height, colourAt(picture, 30, 4)[1] > 200, colourAt(picture, 2, 60)[1] > 200],
    [32, 64, true, false],
  );
});

test("a video that is cut short, or is none, is refused whole", async () => {
  const cut = (bytes) => bytes.subarray(0, bytes.length * 0.8);
  const { problems, samples } = await read({
    "a/1.mp4": cut(MP4),
    "a/2.mkv": cut(MKV),
    "a/3.avi": cut(AVI),
    "a/4.mp4": "text",
  });
  assertMessages(problems, Array(4).fill(/truncated or damaged/));
  assert.equal(samples, []);
});

test("past a limit of length or size, the refusal says which", async () => {
  const root = folderWith({ "a/1.mkv": clip("slow.mkv", { rate: "1/600" }), "a/2.mp4": MP4 });
  truncateSync(join(root, "a/2.mp4"), 16 * 2 ** 30 + 1);
  assertMessages((await inspectData([root], options)).problems, [
    /lasts 5\.\d hours, over the limit of 4/,
    /limit of 16 GiB/,
  ]);
});

test("without ffmpeg, it says what to install", async () => {
  const { PATH } = process.env;
  process.env.PATH = scratch;
  const message = await refusal(() => readPicture(nodePlatform, { path: join(scratch, "1.mp4") })).finally(
    () => (process.env.PATH = PATH),
  );
  assert.match(message, /1\.mp4 is a video, and ffprobe is not on the PATH.*Install FFmpeg/);
});

test.run();
