// Where a training step's time goes, kernel by kernel, from timestamp queries.
import { formatTable } from "../dist/cli/common.js";
import { profile } from "../dist/gpu/profile.js";
import { open } from "./engines/lumengrad.js";
import { median } from "./lib/measure.js";
import { describeAdapter } from "./lib/table.js";

export async function profileStep(spec, { core, precision, runs = 3 }) {
  const engine = await open({ core, precision });
  const { device, adapter } = engine;
  try {
    const work = await engine.step(spec);
    await work.run();
    const [hostTimes, rounds] = [[], []];
    const { part, parts, update } = work.programs();
    for (let run = 0; run < runs; run++) {
      await work.run();
      hostTimes.push(work.hostMs());
    }
    const { peakBytes } = device.memory;
    for (let run = 0; run < runs; run++)
      rounds.push([...(await profile(device, part)), ...(await profile(device, update))]);
    const kernels = rounds[0]
      .map((kernel, index) => ({ ...kernel, ms: median(rounds.map((round) => round[index].ms)) }))
      .sort((a, b) => b.ms - a.ms);
    return { adapter, pairs: spec.pairs, parts, hostMs: median(hostTimes), peakBytes, kernels };
  } finally {
    engine.close();
  }
}

export function printProfile({ adapter, pairs, parts, hostMs, peakBytes, kernels }) {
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
  console.log(describeAdapter(adapter));
  console.log(
    parts > 1
      ? `One of the ${parts} parts of a step of ${pairs} pairs, and the update:`
      : `A step of ${pairs} pairs:`,
  );
  console.log(
    formatTable([["kernel", "dispatches", "ms", "share", "GFLOP/s", "GB/s"], ...[...kernels, all].map(row)]),
  );
  console.log(
    `Host time to submit a step: ${hostMs.toFixed(2)} ms. Peak memory: ${(peakBytes / 2 ** 20).toFixed(0)} MiB.`,
  );
}
