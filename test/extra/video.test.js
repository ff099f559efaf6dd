// The ffmpeg on the PATH makes the videos. It reads them too, unless a folder with another FFmpeg is given.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, truncateSync } from "node:fs";
import { delimiter, join } from "node:path";
import { zipSync } from "fflate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readPicture } from "#dist/data/images/prepare.js";
import { decodeFile } from "#dist/node/images/decode.js";
import { nodePlatform } from "#dist/node/platform.js";
import { assertMessages, colourAt, folderWith, options, refusal } from "../data/support.js";
import { dicom, SYNTAX } from "../support/dicom.js";
import { inspectData } from "../support/jobs.js";

const scratch = folderWith({});

const { PATH } = process.env;
if (process.argv[2]) process.env.PATH = process.argv[2] + delimiter + PATH;

/** The file that ffmpeg writes, given these words. */
function made(name, words) {
  execFileSync("ffmpeg", ["-v", "fatal", ...words.split(" "), name], {
    cwd: scratch,
    env: { ...process.env, PATH },
  });
  return readFileSync(join(scratch, name));
}

/** Frame n, from 1, has a red level of 7(n - 1), and green on its left half. */
function clip(name, settings, { rate = 10, frames = 35, filter = "null" } = {}) {
  const source = `color=s=64x32:r=${rate},format=rgb24,geq=r=7*N:g='255*lt(X,W/2)':b=0`;
  return made(name, `-f lavfi -i ${source},${filter} -frames:v ${frames} ${settings}`);
}
const H264 = "-c:v libx264 -crf 10 -pix_fmt yuv420p";
const MP4 = clip("1.mp4", `${H264} -movflags faststart`);
const MKV = clip("1.mkv", "-c:v ffv1");
const AVI = clip("1.avi", "-c:v mjpeg -q:v 2");

/** Each frame's number, its time, and the number that it shows. */
async function framesOf(name, bytes, settings) {
  const frames = [];
  const path = join(folderWith({ [name]: bytes }), name);
  for await (const { frame, time, picture } of decodeFile({ path, ...settings }))
    frames.push([frame, Number(time.toFixed(2)), 1 + Math.round(picture.pixels[0] / 7)]);
  return frames;
}
const EACH_SECOND = [0, 1, 2, 3].map((second) => [10 * second + 1, second, 10 * second + 1]);

async function onPath(folders, action) {
  const before = process.env.PATH;
  process.env.PATH = folders.join(delimiter);
  return action().finally(() => (process.env.PATH = before));
}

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
  const files = { "a/1.mp4": MP4, "a/-2 #.MKV": MKV, "b/3.avi": AVI };
  const { frames, samples, warnings } = await read(files);
  assert.equal(frames, Array(3).fill([1, 11, 21, 31]).flat());
  const groupsIn = (some) => new Set(some.map(({ group }) => group)).size;
  assert.is(groupsIn((await read(files, { verbatim: "all" })).samples), 3);
  // The three are one clip, so inferring groups joins them.
  assert.is(groupsIn(samples), 1);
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

test("a variable frame rate gives the frame on screen at each second, with its time", async () => {
  // Ten frames come quickly, the tenth stays until 2.5 s, and the rest come slowly.
  const filter = "settb=1/1000,setpts='if(lt(N,10),N*40,2490+(N-10)*120)'";
  const expected = [
    [1, 0, 1],
    [10, 0.36, 10],
    [15, 2.97, 15],
    [23, 3.93, 23],
    [32, 5.01, 32],
  ];
  for (const [name, codec] of [
    ["uneven.mp4", H264],
    ["uneven.webm", "-c:v libvpx -crf 4"],
    ["uneven.wmv", "-q:v 1"],
  ]) {
    const bytes = clip(name, `${codec} -vsync vfr -enc_time_base 1/1000`, { filter });
    const frames = await framesOf(name, bytes);
    assert.equal(frames, expected, name);
    assert.equal(await framesOf(name, bytes, { frames: [23] }), [expected[3]], name);
  }
});

test("frames keep their numbers through a change of size", async () => {
  const halves = ["trim=end_frame=14", "trim=start_frame=14,scale=128:96"].map((filter, half) =>
    clip(`half-${half}.h264`, `${H264} -vsync vfr`, { filter, frames: [14, 21][half] }),
  );
  const joined = join(folderWith({ "1.h264": Buffer.concat(halves) }), "1.h264");
  const bytes = made("sizes.avi", `-r 10 -i ${joined} -c copy`);
  assert.equal(await framesOf("1.avi", bytes), EACH_SECOND);
});

test("a clip that was cut from a longer one, with no new encoding, starts where a player starts it", async () => {
  const long = clip("long.mts", `${H264} -x264-params open-gop=1:keyint=8:scenecut=0:b-adapt=0`);
  made("long.mp4", "-i long.mts -c copy");
  const trimmed = await framesOf("1.mp4", made("trimmed.mp4", "-ss 1.2 -i long.mp4 -c copy"));
  assert.equal(trimmed, [
    [1, 0, 13],
    [11, 1, 23],
    [21, 2, 33],
  ]);
  // A recorder that splits its stream into files may do so in the middle of a group of pictures.
  const [first] = await framesOf("1.mts", long.subarray(188 * Math.round(long.length / 188 / 3)));
  assert.equal([first[0], first[1], first[2] % 8], [1, 0, 1]);
});

test("oblong pixels are made square, and of two fields the earlier is kept", async () => {
  const picture = (name, bytes) =>
    readPicture(nodePlatform, { path: join(folderWith({ [name]: bytes }), name) });
  const wide = await picture("1.mp4", clip("wide.mp4", H264, { filter: "setsar=3/2", frames: 1 }));
  assert.equal([wide.width, wide.height], [96, 32]);
  for (const first of ["top", "bottom"]) {
    const filter = `format=gray,geq='200*mod(N,2)',tinterlace=interleave_${first}`;
    const bytes = clip(`${first}.mp4`, "-c:v mpeg2video -q:v 1 -flags +ildct", { filter, frames: 1 });
    // The order of the fields is one bit of the picture's extension, which versions of ffmpeg set differently.
    const order = bytes.indexOf(Buffer.of(0, 0, 1, 0xb5, 0x8f)) + 7;
    bytes[order] = (bytes[order] & 0x7f) | (first === "top" ? 0x80 : 0);
    const { pixels } = await picture("1.mp4", bytes);
    assert.ok(
      pixels.every((level, at) => at % 4 === 3 || level < 10),
      first,
    );
  }
});

test("a DICOM file's video is read, in any container and any number of fragments", async () => {
  const videos = [
    ["102", MP4],
    ["102.1", made("1.h264", "-i 1.mp4 -c copy")],
    ["107", clip("hevc.mp4", "-c:v libx265 -x265-params crf=10:log-level=none -pix_fmt yuv420p")],
    ["100", clip("mpeg-2.mts", "-c:v mpeg2video -q:v 1")],
  ];
  for (const [syntax, video] of videos) {
    const fragments = [video.subarray(0, 500), video.subarray(500)];
    const bytes = dicom({ fragments, syntax: `${SYNTAX}.4.${syntax}`, tags: { 0x00181063: ["DS", "100"] } });
    assert.equal(await framesOf("IM1", bytes), EACH_SECOND, syntax);
    assert.match(await refusal(() => framesOf("IM1", bytes.subarray(0, -100))), "truncated or damaged");
  }
});

test("a DICOM video may lie in a zip, or be larger than an image may", async () => {
  const IM1 = dicom({ fragments: [MP4], syntax: `${SYNTAX}.4.102` });
  const root = folderWith({ IM1, "all.zip": zipSync({ IM1 }) });
  truncateSync(join(root, "IM1"), 2 ** 30 + 1);
  for (const name of ["IM1", "all.zip/IM1"])
    assert.is((await readPicture(nodePlatform, { path: join(root, name) })).width, 64);
});

test("ffmpeg's remarks do not count against a video that it decodes", async () => {
  // A webcam's application segment that is too short to hold its name.
  const webcam = Buffer.from(AVI.toString("latin1").replaceAll("\xff\xe0\0\x10", "\xff\xe0\0\x04"), "latin1");
  assert.not(webcam.equals(AVI));
  assert.equal(await framesOf("concealing.avi", webcam), EACH_SECOND);

  const script = (name) =>
    `#!/bin/sh\necho "${name}: no version information" >&2\nPATH="${process.env.PATH}" exec ${name} "$@"`;
  const noisy = folderWith({ ffmpeg: script("ffmpeg"), ffprobe: script("ffprobe") });
  for (const name of ["ffmpeg", "ffprobe"]) chmodSync(join(noisy, name), 0o755);
  assert.equal(await onPath([noisy], () => framesOf("1.mp4", MP4)), EACH_SECOND);
});

test("a video whose frames the decoder paints over is refused whole", async () => {
  const codecs = { "1.mp4": H264, "2.avi": "-c:v mjpeg", "3.avi": "-c:v mpeg4", "4.mpg": "-c:v mpeg2video" };
  const files = Object.entries(codecs).map(([name, codec]) => {
    const bytes = clip(`noisy-${name}`, `${codec} -q:v 2`, { filter: "noise=alls=60:allf=t", rate: 25 });
    return [`a/${name}`, bytes.fill(0xff, bytes.length >> 1, (bytes.length >> 1) + 400)];
  });
  const { problems, samples } = await read(Object.fromEntries(files));
  assertMessages(problems, Array(4).fill(/truncated or damaged/));
  assert.equal(samples, []);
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
  const root = folderWith({ "a/1.mkv": clip("slow.mkv", H264, { rate: "1/600" }), "a/2.mp4": MP4 });
  truncateSync(join(root, "a/2.mp4"), 16 * 2 ** 30 + 1);
  assertMessages((await inspectData([root], options)).problems, [
    /lasts 5\.\d hours, over the limit of 4/,
    /limit of 16 GiB/,
  ]);
});

test("with no FFmpeg or a broken one, the file does not get the blame", async () => {
  const refused = (folder) => onPath([folder], () => refusal(() => framesOf("1.mp4", MP4)));
  assert.match(await refused(scratch), /1\.mp4 is a video, and ffprobe is not on the PATH.*Install FFmpeg/);
  const broken = folderWith({ ffprobe: "#!/bin/sh\necho 'cannot open libx264.so' >&2\nexit 127" });
  chmodSync(join(broken, "ffprobe"), 0o755);
  assert.match(await refused(broken), "the ffprobe on the PATH fails to read it (cannot open libx264.so)");
});

test.run();
