// Keeps a GPU busy with steps while their losses are read back.
import type { Losses } from "./objectives/index.js";
import type { Example, TrainingStep } from "./step.js";

/** A read-back takes some browsers about this long, so the losses are read no more often. */
const SECONDS_BETWEEN_READS = 0.1;
const MOST_STEPS_BETWEEN_READS = 32;

interface Steps {
  /** The steps from `first` up to `end` are run. */
  first: number;
  end: number;
  examplesOf(this: void, step: number): Promise<Example[]>;
  rateAt(this: void, step: number): number;
  /** Told of each step in turn, once the GPU has done it. */
  onLosses(this: void, losses: Losses, examples: Example[]): void;
  /** Asked every few steps. The steps that are under way are still finished. */
  pause(this: void): boolean;
}

/** While the GPU runs a few steps, the next few are queued behind them. How many that is changes no result. */
export class StepQueue {
  private stepsBetweenReads = 1;
  /** The examples of each step whose losses have not been asked for yet. */
  private readonly unread: Example[][] = [];

  constructor(private readonly step: TrainingStep) {}

  async run({ first, end, examplesOf, rateAt, onLosses, pause }: Steps): Promise<void> {
    let previous: { finish(): Promise<void>; since: number } | undefined;
    for (let index = first; index < end; index++) {
      const examples = await examplesOf(index);
      this.step.submit(examples, rateAt(index));
      if (this.unread.push(examples) < this.stepsBetweenReads) continue;
      const finish = this.startReading(onLosses);
      if (previous) {
        await previous.finish();
        this.fitTo((performance.now() - previous.since) / 1000);
      }
      previous = { finish, since: performance.now() };
      if (pause()) break;
    }
    const finishLast = this.unread.length > 0 ? this.startReading(onLosses) : undefined;
    await previous?.finish();
    await finishLast?.();
  }

  /** Asks for the losses of the steps submitted so far, and gives the way to wait for them. */
  private startReading(onLosses: Steps["onLosses"]): () => Promise<void> {
    const [pending, examples] = [this.step.collect(), this.unread.splice(0)];
    // Its failure surfaces when it is awaited, unless an earlier step's comes first.
    pending.catch(() => {});
    return async () => (await pending).forEach((losses, at) => onLosses(losses, examples[at]));
  }

  /** Takes how long the steps between the last two reads took. */
  private fitTo(seconds: number): void {
    const steps = this.stepsBetweenReads;
    const fitting = Math.round((steps * SECONDS_BETWEEN_READS) / seconds);
    this.stepsBetweenReads = Math.max(1, Math.min(fitting, 2 * steps, MOST_STEPS_BETWEEN_READS));
  }
}
