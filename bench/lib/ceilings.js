// The most that an adapter does in arithmetic alone, and in memory traffic alone.
import { defineKernel, Tensor } from "../../dist/index.js";

// Twelve independent chains: enough to hide an FMA's latency, and few enough to stay in registers.
const FMA = `
struct Params { turns: u32, factor: f32, term: f32 }
var<uniform> params: Params;
var<storage, read_write> values: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = 3u * (group * WORKGROUP + lane);
  var a = values[at];
  var b = values[at + 1u];
  var c = values[at + 2u];
  for (var turn = 0u; turn < params.turns; turn++) {
    for (var i = 0u; i < ROUNDS; i++) { // unroll
      a = fma(a, vec4f(params.factor), vec4f(params.term));
      b = fma(b, vec4f(params.factor), vec4f(params.term));
      c = fma(c, vec4f(params.factor), vec4f(params.term));
    }
  }
  values[at] = a;
  values[at + 1u] = b;
  values[at + 2u] = c;
}`;

const COPY = `
var<storage, read> source: array<vec4f>;
var<storage, read_write> copy: array<vec4f>;

fn run(group: u32, lane: u32) {
  copy[group * WORKGROUP + lane] = source[group * WORKGROUP + lane];
}`;

/** A program of about `flops` f32 operations. */
export async function fmaCeiling(device, flops) {
  const kernel = await defineKernel("fma", FMA);
  const [turns, ROUNDS] = [128, 32];
  const perThread = 2 * 12 * ROUNDS * turns;
  const threads = 256 * Math.ceil(flops / perThread / 256);
  return device.compile(() => {
    const bind = { values: Tensor.zeros(device, [threads, 12]) };
    const params = { turns, factor: 0.5, term: 1 };
    device.launch(kernel, { bind, params, constants: { ROUNDS }, threads, flops: threads * perThread });
  });
}

/** A program that reads `bytes` and writes as many, `repeats` times. */
export async function bandwidthCeiling(device, bytes, repeats) {
  const kernel = await defineKernel("copy", COPY);
  return device.compile(() => {
    const [source, copy] = [0, 1].map(() => Tensor.zeros(device, [bytes / 4]));
    for (let repeat = 0; repeat < repeats; repeat++)
      device.launch(kernel, { bind: { source, copy }, threads: bytes / 16 });
  });
}
