// Formats that are known by a file's first bytes, whatever it is called.

/** The preamble and the mark of a DICOM file. No format here needs more to be known. */
export const OPENING_BYTES = 132;

function textAt(bytes: Uint8Array, at: number, length: number): string {
  return String.fromCharCode(...bytes.subarray(at, at + length));
}

/** Where a DICOM file's tags start. One that was saved straight from the network has no preamble, or no mark either. */
export function dicomStart(bytes: Uint8Array): number | undefined {
  const marked = [OPENING_BYTES, 4].find((start) => textAt(bytes, start - 4, 4) === "DICM");
  return marked ?? (opensWithTag(bytes) ? 0 : undefined);
}

/** A low tag of group 2 or 8, in either byte order, and then a value representation or a short length. */
function opensWithTag(bytes: Uint8Array): boolean {
  const opening = Array.from(bytes.subarray(0, 8), (byte) => byte.toString(16).padStart(2, "0")).join("");
  const isNamed = /^(UL|OB|UI|CS|DA|TM|SQ)$/.test(textAt(bytes, 4, 2));
  return isNamed ? /^(0[28]00[0-2].00|000800[0-2].)/.test(opening) : /^0[28]00[0-2].00..000000/.test(opening);
}

export function isDicom(bytes: Uint8Array): boolean {
  return dicomStart(bytes) !== undefined;
}

/** Phones save HEIC, and web pages AVIF. Both open as an MP4 does, with a list of the brands that they conform to. */
export function heifFormatOf(bytes: Uint8Array): string | undefined {
  if (textAt(bytes, 4, 4) !== "ftyp") return undefined;
  const brands = textAt(bytes, 8, bytes[3] - 8);
  if (/avi[fs]/.test(brands)) return "AVIF";
  return /hei[cmsx]|hev[cx]|m[is]f1/.test(brands) ? "HEIC (HEIF)" : undefined;
}
