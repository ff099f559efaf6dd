// The reference run, on the portable core, in whichever runtime starts this file. Deno uses its own WebGPU.
//   node test/platforms/train.js [ADAPTER]
//   test/platforms/wine.sh test/platforms/train.js
//   deno run --allow-all --unstable-webgpu --unstable-unsafe-proto test/platforms/train.js
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { openDevice as openOnAdapter } from "#dist/index.js";
import { lavapipeDriver } from "#dist/node/drivers/files.js";
import { openDevice, train } from "#dist/node/index.js";
import { agrees, FOLDER, OPTIONS } from "./reference.js";

const choice = { core: "portable", precision: "f32" };
const { deno, node } = process.versions;
if (deno && lavapipeDriver()) process.env.VK_ICD_FILENAMES ??= lavapipeDriver();
const device = deno
  ? await openOnAdapter(await navigator.gpu.requestAdapter(), choice)
  : await openDevice({ ...choice, adapter: process.argv[2] });

const out = mkdtempSync(join(tmpdir(), "lumengrad-"));
const losses = [];
try {
  const onEvent = (event) => event.kind === "epoch" && losses.push(event.losses);
  await train({
    ...OPTIONS,
    data: join(FOLDER, "pairs.csv"),
    init: join(FOLDER, "init"),
    out,
    device,
    onEvent,
  });
  const runtime = deno ? `Deno ${deno}` : `Node ${node}`;
  process.exitCode = agrees(`${runtime} on ${process.platform}, ${device.adapter.name}`, losses) ? 0 : 1;
} finally {
  device.destroy();
  rmSync(out, { recursive: true });
}
