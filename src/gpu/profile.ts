import type { Device } from "./device.js";
import { Usage } from "./memory.js";
import { encode, type Program } from "./program.js";

export interface KernelTime {
  label: string;
  dispatches: number;
  ms: number;
  flops: number;
  /** The sizes of the tensors bound, each counted once a dispatch. */
  bytes: number;
}

/** A query set holds 4,096 timestamps. */
const DISPATCHES_PER_ROUND = 2048;

/** Runs a program with a pair of timestamps around each dispatch, and sums the times by label. */
export async function profile(device: Device, program: Program): Promise<KernelTime[]> {
  if (!device.adapter.timestamps) throw new Error(`${device.adapter.name} has no timestamp queries.`);
  device.flush();
  const { gpu, memory } = device;
  const times = new Map<string, KernelTime>();
  const commands = [...program.commands()];
  while (commands.length > 0) {
    const round = commands.splice(0, DISPATCHES_PER_ROUND);
    const querySet = gpu.createQuerySet({ type: "timestamp", count: 2 * round.length });
    const bytes = 8 * querySet.count;
    const storage = device.createStorage(bytes, false);
    storage.buffer = memory.create(bytes, Usage.query | Usage.copySource);
    const encoder = gpu.createCommandEncoder();
    round.forEach((command, index) => {
      const pass = encoder.beginComputePass({
        timestampWrites: {
          querySet,
          beginningOfPassWriteIndex: 2 * index,
          endOfPassWriteIndex: 2 * index + 1,
        },
      });
      encode(pass, command);
      pass.end();
    });
    encoder.resolveQuerySet(querySet, 0, querySet.count, storage.buffer, 0);
    gpu.queue.submit([encoder.finish()]);
    const [data] = await device.read([{ storage, offset: 0, bytes, dtype: "u32" }]);
    memory.free(storage);
    querySet.destroy();

    const stamps = new BigUint64Array(data);
    round.forEach(({ dispatch: { label, flops, regions } }, index) => {
      const time = times.get(label) ?? { label, dispatches: 0, ms: 0, flops: 0, bytes: 0 };
      time.dispatches++;
      time.ms += Number(stamps[2 * index + 1] - stamps[2 * index]) / 1e6;
      time.flops += flops;
      time.bytes += regions.reduce((sum, region) => sum + (region?.bytes ?? 0), 0);
      times.set(label, time);
    });
  }
  return [...times.values()];
}
