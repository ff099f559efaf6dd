import { z } from "zod";
import { InputError } from "../errors.js";
import { decodeJson } from "../models/files/json.js";
import { decodeSafetensors, encodeSafetensors } from "../models/files/safetensors.js";
import type { Weights } from "../models/stored.js";

const FORMAT = 1;

const epochSchema = z.object({
  /** Counts from 1. */
  epoch: z.int(),
  lr: z.number(),
  losses: z.object({ image: z.number(), paired: z.number(), global: z.number(), local: z.number() }),
  validation: z.object({ loss: z.number(), accuracy: z.number(), auc: z.number().nullable() }).optional(),
  /** So far in the run, for an overflow under mixed precision. */
  skippedSteps: z.int(),
  seconds: z.number(),
});

/** A line of log.jsonl. */
export type EpochLog = z.infer<typeof epochSchema>;

/** All that resuming needs. Random draws follow from the seed and the epoch, so they have no state. */
export interface Checkpoint {
  /** Every weight under its own name, and the optimizer's state under `optimizer.`. */
  tensors: Weights;
  log: EpochLog[];
}

export function encodeCheckpoint({ tensors, log }: Checkpoint): Uint8Array {
  return encodeSafetensors(tensors, { lumengrad: JSON.stringify({ format: FORMAT, log }) });
}

export function decodeCheckpoint(bytes: Uint8Array, file: string): Checkpoint {
  const { weights, metadata } = decodeSafetensors(bytes, file);
  const json = decodeJson(new TextEncoder().encode(metadata.lumengrad ?? "{}"), file);
  const state = z.object({ format: z.literal(FORMAT), log: z.array(epochSchema) }).safeParse(json);
  if (!state.success) {
    throw new InputError(
      `${file} is not a checkpoint of format ${FORMAT}. If a newer lumengrad wrote it, use that.`,
    );
  }
  return { tensors: weights, log: state.data.log };
}
