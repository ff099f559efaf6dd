// Opens the engines of a comparison. Each peer gets a process, so its globals and buffer pools are its own.
import { fileURLToPath } from "node:url";
import { installDependencies } from "../../scripts/dependencies.js";
import * as lumengrad from "../engines/lumengrad.js";
import * as pytorch from "../engines/pytorch.js";
import { BufferMeter } from "./memory.js";
import { openRemote } from "./remote.js";

export const WEBGPU_PEERS = ["tfjs", "jax-js"];
const SERVER = fileURLToPath(new URL("serve.js", import.meta.url));

/** Ours first, then the peers if `options.peers`. Each has `peakBytes()`; all are to be closed. */
export async function openEngines({ core = "auto", precision = "auto", ...options }) {
  const meter = new BufferMeter();
  const ours = await lumengrad.open({ core, precision, onDevice: meter.watch });
  Object.assign(ours, { precision: ours.adapter.precision, peakBytes: () => meter.peakBytes });
  return [ours, ...(options.peers ? await openPeers(options, ours.adapter) : [])];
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
