import { firstFreeName } from "../../free-name.js";
import { listRuns } from "./run-state.js";

/**
 * Gives `work` the wanted name, with a number after it if a run has it already. A run is stored only once its data
 * has been read, so until then a lock keeps other tabs from taking its name.
 */
export async function withFreeName(
  wanted: string,
  work: (name: string) => Promise<void>,
  reserved: string[] = [],
): Promise<void> {
  const name = firstFreeName(wanted, reserved);
  const isDone = await navigator.locks.request(
    `lumengrad name ${name}`,
    { ifAvailable: true },
    async (lock) => {
      if (!lock || (await listRuns()).runs.some((run) => run.name === name)) return false;
      await work(name);
      return true;
    },
  );
  if (!isDone) await withFreeName(wanted, work, [...reserved, name]);
}
