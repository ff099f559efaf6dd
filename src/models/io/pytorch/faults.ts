import { InputError } from "../../../errors.js";

export function damaged(source: string, cause: string): InputError {
  return new InputError(`${source} is not a whole PyTorch file: ${cause}. Download or save it again.`);
}

export function overLimit(source: string, what: string): InputError {
  return new InputError(
    `${source} has ${what}, which is over the limit. Save the network's state_dict() alone.`,
  );
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}
