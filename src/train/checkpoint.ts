import { z } from "zod";
import { InputError } from "../errors.js";
import { decodeJson, formatUpTo, validated } from "../models/io/json.js";
import { decodeSafetensors, encodeSafetensors } from "../models/io/safetensors.js";
import type { Weights } from "../models/stored.js";

/** Format 1 was written only at an epoch's end, and had no `partial` or `partSize`. */
const FORMAT = 2;

const lossesSchema = z.record(z.string(), z.number());

const epochSchema = z.object({
  /** Counts from 1. */
  epoch: z.int(),
  lr: z.number(),
  losses: lossesSchema,
  validation: z
    .object({
      loss: z.number(),
      accuracy: z.number(),
      auc: z.number().nullable(),
      /** With the class weights, in a run that has them. It then chooses the epoch. */
      weightedLoss: z.number().optional(),
    })
    .optional(),
  /** Of the maps that the local loss aligns, at the epoch's end, as a share of a flat map's. */
  mapEntropy: z.number().optional(),
  /** So far in the run, for an overflow under mixed precision. */
  skippedSteps: z.int(),
  seconds: z.number(),
});

const stateSchema = z.object({
  format: formatUpTo(FORMAT),
  log: z.array(epochSchema),
  /** The steps done of the epoch after the log's last, their share of its mean losses, and their time. */
  partial: z.object({ steps: z.int().nonnegative(), losses: lossesSchema, seconds: z.number() }).optional(),
  /** The size of a micro-batch, which decides how sums round. */
  partSize: z.int().positive().optional(),
});

/** A line of log.jsonl. */
export type EpochLog = z.infer<typeof epochSchema>;

/**
 * All that resuming needs. Random draws follow from the seed and the epoch, and early stopping from the log, so
 * neither has a state of its own.
 */
export interface Checkpoint extends Omit<z.infer<typeof stateSchema>, "format"> {
  /** Every weight under its own name, the optimizer's state under `optimizer.`, and any adversary's under `adversary.`. */
  tensors: Weights;
}

export function encodeCheckpoint({ tensors, ...state }: Checkpoint): Uint8Array {
  return encodeSafetensors(tensors, { lumengrad: JSON.stringify({ format: FORMAT, ...state }) });
}

export function decodeCheckpoint(bytes: Uint8Array, file: string): Checkpoint {
  const { weights, metadata } = decodeSafetensors(bytes, file);
  if (!metadata.lumengrad)
    throw new InputError(`${file} is not a lumengrad checkpoint. Put back the one that the run wrote.`);
  const json = decodeJson(new TextEncoder().encode(metadata.lumengrad), file);
  const { log, partial, partSize } = validated(stateSchema, json, file);
  return { tensors: weights, log, partial, partSize };
}
