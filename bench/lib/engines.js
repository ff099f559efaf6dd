// Opens the engines of a comparison. Each peer gets a process, so its globals and buffer pools are its own.
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { installDependencies } from "../../scripts/dependencies.js";
import * as lumengrad from "../engines/lumengrad.js";
import * as pytorch from "../engines/pytorch.js";
import { BufferMeter } from "./memory.js";
import { openRemote } from "./remote.js";

export const WEBGPU_PEERS = ["tfjs", "jax-js"];
const SERVER = fileURLToPath(new URL("serve.js", import.meta.url));

/** Ours first, then any other checkout's, then the peers if `options.peers`. Each has `peakBytes()`; all are to be closed. */
export async function openEngines({ core = "auto", precision = "auto", against, ...options }) {
  const engines = [await openCheckout(lumengrad, { core, precision })];
  if (against) {
    const other = await import(pathToFileURL(resolve(against, "bench/engines/lumengrad.js")).href);
    engines.push(Object.assign(await openCheckout(other, { core, precision }), { name: "other checkout" }));
  }
  return [...engines, ...(options.peers ? await openPeers(options, engines[0].adapter) : [])];
}

async function openCheckout({ open }, choice) {
  const meter = new BufferMeter();
  const engine = await open({ ...choice, onDevice: meter.watch });
  return Object.assign(engine, { precision: engine.adapter.precision, peakBytes: () => meter.peakBytes });
}

async function openPeers({ python, unpadded, webgpuPeers = true, say }, { software }) {
  const names = webgpuPeers ? WEBGPU_PEERS : [];
  if (webgpuPeers) installDependencies(new URL("..", import.meta.url), say);
  const peers = await Promise.all(
    names.map((name) => openRemote(process.execPath, [SERVER, name], { unpadded, software })),
  );
  if (!pytorch.hasTorch(python)) {
    say("PyTorch is left out. To include it, give --python a Python that has torch.");
    return peers;
  }
  const eager = await pytorch.open({ python });
  const others = await Promise.all(eager.otherVariants.map((variant) => pytorch.open({ python, variant })));
  return [...peers, eager, ...others];
}

export async function closeEngines(engines) {
  for (const engine of engines) await engine.close();
}
