// Where a training step's time goes, kernel by kernel, from timestamp queries.
import { formatTable } from "../dist/cli/common.js";
import { profile } from "../dist/gpu/profile.js";
import { open } from "./engines/lumengrad.js";
import { batchSize } from "./lib/conv-benchmark.js";
import { median } from "./lib/measure.js";
import { resnetSpec } from "./lib/resnet-benchmark.js";
import { describeAdapter } from "./lib/table.js";

export async function profileStep(spec, options) {
  return { pairs: spec.pairs, ...(await profileCase((engine) => engine.step(spec), options)) };
}

export async function profileResnet(options) {
  const result = await profileCase(
    (engine) => engine.resnetStep(resnetSpec(options, engine.adapter)),
    options,
  );
  return { images: batchSize(options, result.adapter), ...result };
}

async function profileCase(prepare, { core, precision, runs = 3 }) {
  const engine = await open({ core, precision });
  const { device, adapter } = engine;
  try {
    const work = await prepare(engine);
    await work.run();
    const [hostTimes, rounds] = [[], []];
    const { microBatch, microBatches, update } = work.programs();
    for (let run = 0; run < runs; run++) {
      await work.run();
      hostTimes.push(work.hostMs());
    }
    const { peakBytes } = device.memory;
    for (let run = 0; run < runs; run++)
      rounds.push([...(await profile(device, microBatch)), ...(await profile(device, update))]);
    const kernels = rounds[0]
      .map((kernel, index) => ({ ...kernel, ms: median(rounds.map((round) => round[index].ms)) }))
      .sort((a, b) => b.ms - a.ms);
    return { adapter, parts: microBatches, hostMs: median(hostTimes), peakBytes, kernels };
  } finally {
    engine.close();
  }
}

export function printProfile({ adapter, pairs, images, parts, hostMs, peakBytes, kernels }) {
  const total = (field) => kernels.reduce((sum, kernel) => sum + kernel[field], 0);
  const row = ({ label, dispatches, ms, flops, bytes }) => [
    label,
    dispatches,
    ms.toFixed(2),
    `${((100 * ms) / total("ms")).toFixed(1)}%`,
    flops ? (flops / ms / 1e6).toFixed(1) : "",
    flops ? "" : (bytes / ms / 1e6).toFixed(1),
  ];
  const all = { label: "all", dispatches: total("dispatches"), ms: total("ms"), flops: total("flops") };
  const batch = pairs ? `${pairs} pairs` : `${images} images`;
  console.log(describeAdapter(adapter));
  console.log(
    parts > 1
      ? `One of the ${parts} micro-batches of a step of ${batch}, and the update:`
      : `A step of ${batch}:`,
  );
  console.log(
    formatTable([["kernel", "dispatches", "ms", "share", "GFLOP/s", "GB/s"], ...[...kernels, all].map(row)]),
  );
  console.log(
    `Host time to submit a step: ${hostMs.toFixed(2)} ms. Peak memory: ${(peakBytes / 2 ** 20).toFixed(0)} MiB.`,
  );
}
