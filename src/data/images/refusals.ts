import { InputError } from "../../errors.js";
import { heifFormatOf } from "./formats.js";

export const MEGAPIXEL_LIMIT = 100;

/** Judges by the header alone, before any memory is taken for pixels. */
export function refuseIfHuge(width: number, height: number): void {
  if (width * height <= MEGAPIXEL_LIMIT * 1e6) return;
  throw new InputError(
    `claims ${width}×${height} pixels, over the limit of ${MEGAPIXEL_LIMIT} megapixels. Reduce it or cut it into tiles.`,
  );
}

const IS_DAMAGED = "is truncated or damaged";

export function damaged(detail: string): InputError {
  return new InputError(`${IS_DAMAGED} (${detail}). Copy or export it again.`);
}

/** A problem crosses from a decoding thread as text, and is known by its words. */
export function tellsOfDamage(problem: string): boolean {
  return problem.includes(` ${IS_DAMAGED} (`);
}

export function unsupported(kind: string): InputError {
  return new InputError(`is ${kind}, which cannot be read. Save it as a single PNG or JPEG picture.`);
}

export function empty(): InputError {
  return new InputError("is empty. Copy or export it again.");
}

/** For a file that no decoder takes. */
export function unrecognised(bytes: Uint8Array): InputError {
  const format = heifFormatOf(bytes);
  if (format) return unsupported(`a photo in the ${format} format`);
  return new InputError(
    "is not a PNG, JPEG, BMP, TIFF, WebP or DICOM image, or is too truncated or damaged to tell. Export it again as one.",
  );
}
