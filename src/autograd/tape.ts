import { InputError } from "../errors.js";
import type { Device } from "../gpu/device.js";
import type { Storage } from "../gpu/memory.js";
import { PartialSums, type Target } from "./partial-sums.js";
import { copyInto, formatShape, Tensor } from "./tensor.js";

/** An op's backward pass. It reads `dy`, the gradient of its output, and may give it away once, last. */
export type Backward = (dy: Tensor, gradients: Gradients) => void;

const recordingTapes = new WeakMap<Device, Tape>();

/** Notes how to differentiate an op, if a tape is recording and a gradient can reach one of its inputs. */
export function differentiate(output: Tensor, inputs: (Tensor | undefined)[], backward: Backward): Tensor {
  if (needsGradient(inputs)) recordingTapes.get(output.device)?.append(output, backward);
  return output;
}

/** Whether an op on these inputs will be differentiated, and so must save what that needs. */
export function needsGradient(inputs: (Tensor | undefined)[]): boolean {
  return inputs.some((input) => input && recordingTapes.get(input.device)?.tracks(input));
}

/** Runs ops that the recording tape is not to know of, such as another network's own training step. */
export function unrecorded(device: Device, work: () => void): void {
  const tape = recordingTapes.get(device);
  recordingTapes.delete(device);
  try {
    work();
  } finally {
    if (tape) recordingTapes.set(device, tape);
  }
}

const recomputations = new WeakMap<Tensor, () => Tensor>();

/** Notes that a tensor is cheaper to make again than to keep until the backward pass. */
export function recomputable(tensor: Tensor, recompute: () => Tensor): void {
  recomputations.set(tensor, recompute);
}

/** A forward tensor's values, for a backward pass. */
export function recalled(tensor: Tensor): Tensor {
  return recomputations.get(tensor)?.() ?? tensor;
}

/** The backward closures of the ops that ran while it recorded. */
export class Tape {
  private readonly entries: { output: Tensor; backward: Backward }[] = [];
  private readonly tracked = new Set<Tensor>();
  private readonly watched = new Set<Tensor>();

  constructor(private readonly device: Device) {}

  record<T>(forward: () => T): T {
    if (recordingTapes.has(this.device)) throw new InputError("A tape is already recording on this device.");
    recordingTapes.set(this.device, this);
    try {
      return forward();
    } finally {
      recordingTapes.delete(this.device);
    }
  }

  /** Asks for the gradient at a tensor that is not a parameter. Call it before the tensor is used. */
  watch(tensor: Tensor): Tensor {
    this.tracked.add(tensor);
    this.watched.add(tensor);
    return tensor;
  }

  /**
   * Appends the backward pass, starting from `seed`, or from 1 for a single value. Parameters' gradients
   * are added to their `gradient`; those of watched tensors are in the result.
   */
  backward(output: Tensor, seed?: Tensor): Map<Tensor, Tensor> {
    if (!this.tracks(output)) throw new InputError("The output depends on no trainable or watched tensor.");
    const shape = formatShape(output.shape);
    const seedShape = formatShape(seed?.shape ?? output.shape.map(() => 1));
    if (seedShape !== shape)
      throw new InputError(`An output of ${shape} needs a seed like it, not ${seedShape}.`);

    const gradients = new Gradients(this, new PartialSums(this.device));
    seed ??= Tensor.from(this.device, output.shape, [1]);
    gradients.add(output, seed);
    gradients.protect(seed);
    for (const { output, backward } of this.entries.toReversed()) {
      const dy = gradients.of(output);
      if (dy && this.watched.has(output)) gradients.protect(dy);
      if (dy) backward(dy, gradients);
    }
    gradients.partialSums.gather();
    const zerosLike = ({ shape, dtype }: Tensor): Tensor => Tensor.zeros(this.device, shape, dtype);
    return new Map([...this.watched].map((tensor) => [tensor, gradients.of(tensor) ?? zerosLike(tensor)]));
  }

  /** @internal */
  tracks(tensor: Tensor): boolean {
    return tensor.gradient !== undefined || this.tracked.has(tensor);
  }

  /** @internal */
  append(output: Tensor, backward: Backward): void {
    this.tracked.add(output);
    this.entries.push({ output, backward });
  }
}

/** The gradients gathered so far in a backward pass. Each has its tensor's shape and type. */
export class Gradients {
  private readonly gathered = new Map<Tensor, Tensor>();
  private readonly untouchable = new Set<Storage>();
  private readonly f16Copies = new Map<Storage, Tensor>();

  /** @internal */
  constructor(
    private readonly tape: Tape,
    /** @internal */
    readonly partialSums: PartialSums,
  ) {}

  /** False for frozen parameters and for whatever comes before the first trainable one. */
  wants(tensor: Tensor | undefined): tensor is Tensor {
    return tensor !== undefined && this.tape.tracks(tensor);
  }

  /** Adds a share to a tensor's gradient, if that is wanted. The share is given away, and may be changed. */
  add(tensor: Tensor | undefined, share: Tensor): void {
    if (!this.wants(tensor)) return;
    if (formatShape(share.shape) !== formatShape(tensor.shape)) {
      throw new InputError(
        `A gradient of ${formatShape(share.shape)} does not fit ${formatShape(tensor.shape)}.`,
      );
    }
    if (!this.of(tensor) && share.dtype === tensor.dtype) {
      this.gathered.set(tensor, share);
    } else {
      const { into, accumulate } = this.target(tensor);
      copyInto(into, share, { accumulate });
    }
  }

  /** @internal It is still needed as it is, so whoever would add to it takes a copy. */
  protect(gradient: Tensor): void {
    this.untouchable.add(gradient.storage);
  }

  /** @internal For kernels that can add in place, which saves a pass over memory. */
  target(tensor: Tensor): Target {
    const existing = this.of(tensor);
    if (existing && !this.untouchable.has(existing.storage)) {
      this.f16Copies.delete(existing.storage);
      return { into: existing, accumulate: true };
    }
    const into = existing?.copy() ?? tensor.like();
    this.gathered.set(tensor, into);
    return { into, accumulate: existing !== undefined };
  }

  /** @internal An f16 copy of a gradient, for the kernel that writes that gradient to fill too. */
  addF16Copy(gradient: Tensor): Tensor {
    const copy = gradient.like({ dtype: "f16" });
    if (gradient.bytes === gradient.storage.bytes) this.f16Copies.set(gradient.storage, copy);
    return copy;
  }

  /** @internal dy for a product with x: its f16 copy, if x is f16 and that copy is still true. */
  operand(dy: Tensor, x: Tensor): Tensor {
    return (x.dtype === "f16" && this.f16Copies.get(dy.storage)?.view(dy.shape)) || dy;
  }

  /** @internal For one kernel that writes these gradients as [parts, …]. Unwanted ones get no target. */
  partials(tensors: (Tensor | undefined)[], parts: number): (Target | undefined)[] {
    const targets = tensors.map((tensor) => (this.wants(tensor) ? this.target(tensor) : undefined));
    return this.partialSums.reserve(targets, parts);
  }

  /** @internal */
  of(tensor: Tensor): Tensor | undefined {
    const gradient = tensor.gradient ?? this.gathered.get(tensor);
    if (gradient && this.partialSums.owes(gradient)) this.partialSums.gather();
    return gradient;
  }
}
