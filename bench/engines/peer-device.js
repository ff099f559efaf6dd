// What a WebGPU peer runs on: our adapter, with every limit and feature, and a browser's globals.
import { globals } from "webgpu";
import { openAdapter } from "../../dist/node/drivers/dawn.js";

/** Changes globals, so a peer has a process to itself. `navigator.gpu` hands out the one device. */
export async function openPeerDevice({ unchecked, onDevice }) {
  const { adapter, release } = await openAdapter({ unchecked });
  const { info, features, limits } = adapter;
  const requiredLimits = {};
  for (const name in limits) requiredLimits[name] = limits[name];
  const gpuDevice = await adapter.requestDevice({ requiredFeatures: [...features], requiredLimits });
  gpuDevice.addEventListener("uncapturederror", ({ error }) => {
    console.error(error.message);
    process.exit(1);
  });
  onDevice?.(gpuDevice);

  const gpu = {
    requestAdapter: async () => ({ info, features, limits, requestDevice: async () => gpuDevice }),
  };
  Object.assign(globalThis, globals);
  Object.defineProperty(globalThis, "navigator", {
    value: { gpu, userAgent: "Node.js" },
    configurable: true,
  });
  return {
    gpuDevice,
    close() {
      gpuDevice.destroy();
      release();
    },
  };
}
