// Everything in one go, with no network: each core's results are checked, and then the benchmarks run.
import { cpus } from "node:os";
import { formatTable } from "../dist/cli/common.js";
import { chooseTuning, CORES, fragmentFor, PRECISIONS } from "../dist/gpu/tuning.js";
import { openDevice } from "../dist/node/device.js";
import { trainingSelfTest } from "../dist/train/self-test.js";
import { isUpToDate } from "../scripts/dependencies.js";
import { benchmarkAttention } from "./lib/attention-benchmark.js";
import { runCommand, timingCommand } from "./lib/command.js";
import { benchmarkLayers } from "./lib/conv-benchmark.js";
import { benchmarkEpoch, printEpoch } from "./lib/epoch-benchmark.js";
import { benchmarkGemm, printGemm } from "./lib/gemm-benchmark.js";
import { benchmarkPrediction } from "./lib/predict-benchmark.js";
import { benchmarkResnet } from "./lib/resnet-benchmark.js";
import { benchmarkStep, defaultPairs, stepSpec } from "./lib/step-benchmark.js";
import { printTable } from "./lib/table.js";
import { printProfile, profileStep } from "./profile.js";

/** A software adapter would take far longer than the report's 8 minutes at full size. */
const SOFTWARE_SHAPES = { depth: 2, pairs: [1], tokens: [197], images: 2, resnetSize: 96 };

const command = timingCommand(
  "Checks every core, then prints all the benchmarks with their hardware.",
).option("--check", "only check the cores");

async function checkCores(options) {
  const device = await openDevice({ core: "portable", unchecked: true });
  const { adapter } = device;
  const possible = (core, precision) =>
    (precision === "f32" || adapter.f16) && (core !== "matrix" || fragmentFor(adapter, precision));
  const checks = [];
  try {
    for (const core of options.miniature ? ["wide"] : CORES) {
      for (const precision of PRECISIONS.filter((precision) => possible(core, precision))) {
        console.error(`Checking the ${core} core in ${precision}.`);
        device.tuning = chooseTuning(adapter, { core, precision });
        const { error, passed = false } = (await device.attempt(() => trainingSelfTest(device))) ?? {};
        checks.push({ core, precision, error, passed });
      }
    }
    return { adapter, checks };
  } finally {
    device.destroy();
  }
}

function printChecks({ adapter, host, checks }) {
  console.log(`${adapter.name}${adapter.software ? " (software)" : ""}; ${host}\n`);
  const verdict = ({ error, passed }) => [
    error?.toExponential(1) ?? "does not compile",
    passed ? "ok" : "FAILED",
  ];
  console.log(
    formatTable([
      ["core", "relative error", ""],
      ...checks.map((check) => [`${check.core}, ${check.precision}`, ...verdict(check)]),
    ]),
  );
}

await runCommand(command, async (options) => {
  const report = {
    ...(await checkCores(options)),
    gemm: [],
    attention: [],
    step: [],
    layers: [],
    resnet: [],
    prediction: [],
    epoch: [],
    profile: [],
  };
  const { adapter, checks } = report;
  report.host = `${cpus().length} × ${cpus()[0]?.model.trim()}; Node ${process.version}`;
  if (!options.json) printChecks(report);

  // Each section is printed as it ends, so a run that is cut short still shows something.
  const add = (section, result, print) => {
    report[section].push(result);
    if (options.json) return;
    console.log();
    print(result);
  };
  const peers = isUpToDate(new URL(".", import.meta.url));
  if (!peers && !options.check)
    console.error("TensorFlow.js and jax-js are left out. To include them, run `npm ci` in bench/ first.");
  const smaller = adapter.software && !options.miniature ? SOFTWARE_SHAPES : {};
  const precisions = options.precision
    ? [options.precision]
    : adapter.f16 && !adapter.software
      ? PRECISIONS
      : ["f32"];

  for (const [index, precision] of (options.check ? [] : precisions).entries()) {
    // The WebGPU peers have only f32, so once is enough.
    const settings = { ...options, ...smaller, precision, peers: true, webgpuPeers: peers && index === 0 };
    add("gemm", await benchmarkGemm(settings), printGemm);
    add("attention", await benchmarkAttention(settings), printTable);
    add("step", await benchmarkStep(settings), printTable);
    // A software adapter takes minutes to compile the peers' kernels for every layer.
    const webgpuPeers = settings.webgpuPeers && (options.miniature || !adapter.software);
    add("layers", await benchmarkLayers({ ...settings, webgpuPeers }), printTable);
    add("resnet", await benchmarkResnet(settings), printTable);
    add("prediction", await benchmarkPrediction(settings), printTable);
    // A software adapter's epochs are all steps, and take minutes.
    if (!adapter.software) add("epoch", await benchmarkEpoch({ ...options, precision }), printEpoch);
    if (!adapter.timestamps) continue;
    const [pairs] = settings.pairs ?? [defaultPairs(settings, adapter)];
    add("profile", await profileStep(stepSpec(pairs, settings), settings), printProfile);
  }
  if (options.json) console.log(JSON.stringify(report, null, 2));
  if (!checks.every(({ passed }) => passed)) throw new Error("A core gave wrong results on this adapter.");
});
