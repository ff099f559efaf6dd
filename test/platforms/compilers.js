// Compiles every kernel, and fails if a compiler refuses one.
//   node test/platforms/compilers.js dawn [ADAPTER]   Tint, to SPIR-V, HLSL or MSL as the adapter needs, then its driver
//   node test/platforms/compilers.js naga             Firefox's and Deno's compiler, to all three
//   node test/platforms/compilers.js dxc              naga to HLSL, then Microsoft's compiler under Wine
import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { openDevice as openOnAdapter } from "#dist/index.js";
import { CORES, fragmentFor, PRECISIONS } from "#dist/gpu/tuning.js";
import { openAdapter } from "#dist/node/drivers/dawn.js";
import { openDevice } from "#dist/node/index.js";
import { kernelSources, kernelsMissingFrom } from "./kernel-sources.js";

const [compiler, adapterName] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "lumengrad-kernels-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

async function compileAll(title, sources, compile) {
  const waiting = sources.entries();
  const refused = new Map();
  const work = async () => {
    for (const [index, source] of waiting) {
      await compile(source, index).catch((error) => refused.set(source.name, error.message));
      if (process.stderr.isTTY) process.stderr.write(`${index + 1} of ${sources.length}\r`);
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  for (const [name, message] of refused) console.log(`${name}: ${message}\n`);
  const missing = kernelsMissingFrom(sources);
  if (missing.length > 0) console.log(`kernel-sources.js runs nothing that uses ${missing.join(", ")}.`);
  const failed = refused.size + missing.length > 0;
  const kernels = new Set(sources.map(({ name }) => name)).size;
  console.log(`${failed ? "FAIL" : "ok"} ${title}: ${sources.length} variants of ${kernels} kernels`);
  if (failed) process.exitCode = 1;
}

async function withDawn() {
  const device = await openDevice({ adapter: adapterName, core: "portable" });
  const { gpu, adapter } = device;
  const settings = CORES.flatMap((core) => PRECISIONS.map((precision) => ({ core, precision })))
    .filter(({ precision }) => precision === "f32" || adapter.f16)
    .filter(({ core, precision }) => core !== "matrix" || fragmentFor(adapter, precision));
  await compileAll(`Dawn, ${adapter.name}`, await kernelSources(device, settings), ({ code }) =>
    gpu.createComputePipelineAsync({ layout: "auto", compute: { module: gpu.createShaderModule({ code }) } }),
  );
  device.destroy();
}

/** Where naga compiles, an adapter has no subgroups and no matrices. */
async function withNaga(extensions) {
  const { adapter, release } = await openAdapter({ backend: "null" });
  const device = await openOnAdapter(adapter, { core: "portable" }, { release });
  const facts = { f16: true, subgroupSize: undefined, fixedSubgroupSize: undefined, fragments: [] };
  const sources = await kernelSources(device, [
    ...PRECISIONS.map((precision) => ({ facts: { ...facts, software: false }, core: "portable", precision })),
    { facts: { ...facts, software: true }, core: "wide", precision: "f32" },
  ]);
  device.destroy();
  await compileAll(`naga to ${extensions.join(", ")}`, sources, async ({ name, code }, index) => {
    const files = ["wgsl", ...extensions].map((extension) => join(folder, `${name}-${index}.${extension}`));
    writeFileSync(files[0], code);
    await promisify(execFile)("naga", ["--shader-model", "62", "--metal-version", "2.3", ...files]);
    // naga writes a helper for each spelling of a type, as with an alias's `Name()`, and DXC refuses the second.
    const hlsl = readFileSync(join(folder, `${name}-${index}.hlsl`), "utf8");
    const helpers = hlsl.match(/(?<=^\S+ )ZeroValue\w+/gm) ?? [];
    const repeated = helpers.find((helper, at) => helpers.indexOf(helper) < at);
    if (repeated) throw new Error(`its HLSL defines ${repeated} twice`);
  });
}

if (compiler === "dawn") await withDawn();
else if (compiler === "naga") await withNaga(["spv", "hlsl", "metal"]);
else if (compiler === "dxc") {
  await withNaga(["hlsl"]);
  const wine = fileURLToPath(new URL("wine.sh", import.meta.url));
  process.exitCode ||= spawnSync(wine, ["test/platforms/dxc.js", `Z:${folder}`], { stdio: "inherit" }).status;
} else throw new Error("Name a compiler: dawn, naga or dxc.");
