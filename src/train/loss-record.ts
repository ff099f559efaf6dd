import { Tensor } from "../autograd/tensor.js";
import type { Device } from "../gpu/device.js";
import { sumLosses, type Losses } from "./objectives/index.js";
import type { Terms } from "./objectives/objective.js";

const CAPACITY = 256;

/** Loss terms that wait on the device, so that many steps' are read back in one round trip. */
export class LossRecord {
  /** A row for each term. */
  private readonly values: Tensor;
  /** For each row that is in use, its step and its term. */
  private rows: { step: number; name: string }[] = [];
  private reads: Promise<{ step: number; losses: Losses }[]>[] = [];
  private steps = 0;

  constructor(private readonly device: Device) {
    this.values = Tensor.zeros(device, [CAPACITY, 1]);
  }

  /** Adds a micro-batch's terms, as they are after the work so far, to the present step. */
  add(terms: Terms): void {
    const names = Object.keys(terms);
    if (this.rows.length + names.length > CAPACITY) this.startReading();
    this.device.copy(Object.values(terms), this.values.range(this.rows.length, names.length));
    this.rows.push(...names.map((name) => ({ step: this.steps, name })));
  }

  endStep(): void {
    this.steps++;
  }

  /** The losses of each step that has ended since the last call. It resolves once the device has done them. */
  async collect(): Promise<Losses[]> {
    this.startReading();
    const parts = Array.from({ length: this.steps }, (): Losses[] => []);
    const reads = this.reads.splice(0);
    this.steps = 0;
    for (const { step, losses } of (await Promise.all(reads)).flat()) parts[step].push(losses);
    return parts.map((each) => sumLosses(each));
  }

  dispose(): void {
    this.values.dispose();
  }

  private startReading(): void {
    const rows = this.rows.splice(0);
    const read = this.values
      .read()
      .then((values) => rows.map(({ step, name }, row) => ({ step, losses: { [name]: values[row] } })));
    // A failure surfaces in `collect`.
    read.catch(() => {});
    this.reads.push(read);
  }
}
