// A DICOM slide is a series of files: one for each level, and others for the label and the macro picture.
// OpenSlide reads them. Here they are only told from other DICOM files, by a search of their first bytes.
import { isDicom } from "../images/formats.js";

/** This much holds the SOP class, which comes second in a file's first group of tags. */
export const SOP_CLASS_BYTES = 512;
/** This much holds the series' id. */
export const SERIES_BYTES = 2 ** 16;

const WHOLE_SLIDE_CLASS = /1\.2\.840\.10008\.5\.1\.4\.1\.1\.77\.1\.6(?![.\d])/;
/** The tags (0020,000E) and (0048,0303), each with its value representation, as a slide's files always write them. */
const [SERIES_ID, FOCAL_PLANES] = ["\x20\0\x0e\0UI", "\x48\0\x03\x03UL"];

function asText(bytes: Uint8Array): string {
  return new TextDecoder("latin1").decode(bytes);
}

function valueOf(tag: string, bytes: Uint8Array): Uint8Array | undefined {
  const at = asText(bytes).indexOf(tag);
  return at < 0 ? undefined : bytes.subarray(at + 8, at + 8 + bytes[at + 6]);
}

export function isDicomSlide(start: Uint8Array): boolean {
  return isDicom(start) && WHOLE_SLIDE_CLASS.test(asText(start.subarray(0, SOP_CLASS_BYTES)));
}

export function seriesOf(start: Uint8Array): string | undefined {
  const id = valueOf(SERIES_ID, start);
  return id && asText(id);
}

export function dicomFocalPlanes(start: Uint8Array): number {
  return valueOf(FOCAL_PLANES, start)?.[0] ?? 1;
}
