import sumKernel from "#kernels/tensor/sum.wgsl";
import type { Device } from "../../gpu/device.js";
import type { Grid } from "../cores/core.js";
import { coreOf } from "../cores/index.js";
import type { Target } from "../partial-sums.js";
import type { Gradients } from "../tape.js";
import { Tensor } from "../tensor.js";

/** The grid of a kernel in which a team of threads owns each row. */
export function rowTeams(device: Device, rows: number): Grid {
  return coreOf(device).rowTeams(device, rows);
}

/** The grid of a kernel whose threads each sum `length` terms, cut into parts to keep the device busy. */
export function splitSums(device: Device, sums: number, length: number): Grid & { parts: number } {
  const workgroup = coreOf(device).summingWorkgroup;
  const wanted = Math.floor((device.tuning.busyGroups * workgroup) / sums);
  // Beyond the square root, adding up the parts would be the longer job.
  const parts = length < 64 ? 1 : Math.max(1, Math.min(wanted, Math.floor(Math.sqrt(length))));
  return { parts, workgroup, threads: parts * sums };
}

/** Reads x as [outer, length, rest] and y as [outer, rest], and sums over the length. */
export function sumInto(y: Tensor, x: Tensor, { outer = 1, scale = 1 }: Partial<Summation> = {}): void {
  const grid = splitSums(x.device, y.rows * y.quads, x.rows / y.rows);
  const into = grid.parts > 1 ? Tensor.empty(x.device, [grid.parts, ...y.shape]) : y;
  launchSum({ into, accumulate: false }, x, { outer, scale }, grid);
  if (into !== y) launchSum({ into: y, accumulate: false }, into, PLAIN_SUM, { parts: 1 });
}

/** Adds to the gradient of a tensor that was repeated along dy's leading axes, as a bias is. */
export function sumIntoGradient(gradients: Gradients, tensor: Tensor | undefined, dy: Tensor): void {
  if (!gradients.wants(tensor)) return;
  const grid = splitSums(dy.device, tensor.rows * tensor.quads, dy.rows / tensor.rows);
  const [partials] = gradients.partials([tensor], grid.parts);
  launchSum(partials!, dy, PLAIN_SUM, grid);
}

const PLAIN_SUM: Summation = { outer: 1, scale: 1 };

interface Summation {
  outer: number;
  scale: number;
}

function launchSum(
  target: Target,
  x: Tensor,
  { outer, scale }: Summation,
  grid: Grid & { parts: number },
): void {
  const { into: y, accumulate } = target;
  const threads = y.rows * y.quads;
  const quads = threads / grid.parts / outer;
  x.device.launch(sumKernel, {
    bind: { x, y },
    params: { outer, length: (x.rows * x.quads) / outer / quads, quads, parts: grid.parts, scale },
    constants: { ACCUMULATE: accumulate },
    threads,
    ...grid,
  });
}
