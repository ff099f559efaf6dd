import type { Bank, Parameters } from "../nn/parameters.js";
import type { Weights } from "../nn/weights.js";

/** A copy on the device of all that training changes in a model, so that the best epoch's need not be read at once. */
export class KeptWeights {
  private readonly banks: { live: Bank; kept: Bank }[];

  constructor(parameters: Parameters) {
    this.banks = [parameters.statistics, parameters.trainable].map((live) => ({ live, kept: live.mirror() }));
  }

  /** Takes the weights as they are after the work so far. */
  keep(): void {
    for (const { live, kept } of this.banks)
      live.chunks.forEach((chunk, index) => chunk.device.copy([chunk], kept.chunks[index]));
  }

  async read(): Promise<Weights> {
    const [statistics, trainable] = this.banks.map(({ kept }) => kept);
    return new Map([...(await statistics.read()), ...(await trainable.read())]);
  }

  dispose(): void {
    for (const { kept } of this.banks) kept.dispose();
  }
}
