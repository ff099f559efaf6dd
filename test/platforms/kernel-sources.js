// The WGSL that the engine hands to WebGPU, collected while every op and every other user of a kernel runs.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { Tape, Tensor } from "#dist/index.js";
import { normalisedConvolution } from "#dist/autograd/ops/normalised-convolution.js";
import { ImageFeed } from "#dist/data/augment/image-feed.js";
import { classTokenAttention, gradCam, gradCamSeed } from "#dist/evaluate/heat-map-ops.js";
import { chooseTuning } from "#dist/gpu/tuning.js";
import { trainingSelfTest } from "#dist/train/self-test.js";
import * as ops from "../autograd/all-ops.js";
import { cases } from "../autograd/cases.js";

function recordCase(device, { inputs, run }) {
  const tape = new Tape(device);
  const tensors = inputs.map(({ shape, narrow, values, dtype }) =>
    values
      ? Tensor.from(device, shape, values, dtype)
      : tape.watch(Tensor.zeros(device, shape, narrow ? device.activationType : "f32")),
  );
  const output = tape.record(() => run(ops, ...tensors));
  tape.backward(output, Tensor.zeros(device, output.shape));
}

function recordTheRest(device) {
  const zeros = (shape, dtype = device.activationType) => Tensor.zeros(device, shape, dtype);
  const feed = { imageSize: 8, largestPicture: 64, mean: [0, 0, 0], std: [1, 1, 1] };
  new ImageFeed(device, 1, {
    ...feed,
    interpolation: "bilinear",
    jitter: true,
    standardise: { mean: 0.6, std: 0.15 },
  });
  const { images } = new ImageFeed(device, 1, {
    ...feed,
    interpolation: "bicubic",
    clahe: 2,
    augmentations: true,
  });
  const channel = zeros([4], "f32");
  const norm = { weight: channel, bias: channel, runningMean: channel, runningVariance: channel };
  normalisedConvolution(images, zeros([4, 3, 3, 3], "f32"), norm, { relu: true });
  classTokenAttention(zeros([1, 5, 24]), 2);
  gradCamSeed(zeros([1, 3], "f32"), zeros([1], "u32"));
  gradCam(zeros([1, 4, 8]), zeros([1, 4, 8]));
}

/** Each distinct source, with its kernel's name. A setting is some facts of an adapter, a core and a precision. */
export async function kernelSources(device, settings) {
  const { gpu } = device;
  const sources = new Map();
  const idle = gpu.createShaderModule({ code: "@compute @workgroup_size(1) fn main() {}" });
  gpu.createShaderModule = ({ code, label }) => sources.set(code, label) && idle;
  const recordings = [...cases.map((each) => () => recordCase(device, each)), () => recordTheRest(device)];
  for (const { facts, ...choice } of settings) {
    device.tuning = chooseTuning(Object.assign(device.adapter, facts), choice);
    for (const record of recordings) {
      const program = device.compile(record);
      program.run();
      await device.finish();
      program.dispose();
    }
    await trainingSelfTest(device);
  }
  delete gpu.createShaderModule;
  return Array.from(sources, ([code, name]) => ({ name, code }));
}

/** The files of kernels/ that none of these sources came from. The matrix core's is not looked for, since many compilers lack its types. */
export function kernelsMissingFrom(sources) {
  return readdirSync(new URL("../../kernels", import.meta.url), { recursive: true })
    .filter((path) => path.endsWith(".wgsl") && !path.startsWith("include") && !path.endsWith("_matrix.wgsl"))
    .filter((path) => !sources.some(({ name }) => name === basename(path, ".wgsl")));
}
