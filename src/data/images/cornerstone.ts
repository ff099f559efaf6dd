// Cornerstone's builds of OpenJPEG and CharLS, which share one interface and bring no types.
import { damaged } from "./refusals.js";

interface Decoder {
  getEncodedBuffer(length: number): Uint8Array;
  decode(): void;
  getDecodedBuffer(): Uint8Array;
  getFrameInfo(): { bitsPerSample: number };
  getInterleaveMode?(): number;
  delete(): void;
}

type Library = Record<string, new () => Decoder>;
export type LibraryLoader = (settings: object) => Promise<Library>;

export interface DecodedValues {
  /** Little-endian, where a value takes more than one. */
  bytes: Uint8Array<ArrayBuffer>;
  bits: number;
  /** Whether each channel comes whole, and not each pixel. */
  isPlanar: boolean;
}

export type ValuesDecoder = (coded: Uint8Array) => Promise<DecodedValues>;

/** The library is loaded only when a file needs it. */
export function cornerstoneDecoder(load: LibraryLoader, name: "J2KDecoder" | "JpegLSDecoder"): ValuesDecoder {
  let library: Promise<Library> | undefined;
  // OpenJPEG tells of an error only by printing it. Decoding never pauses, so this is the latest picture's.
  let printedAnError = false;
  const print = (line: string): boolean => (printedAnError ||= line.includes("[ERROR]"));
  return async (coded) => {
    library ??= load({ print, printErr: print });
    const decoder = new (await library)[name]();
    try {
      printedAnError = false;
      decoder.getEncodedBuffer(coded.length).set(coded);
      decoder.decode();
      if (printedAnError) throw new Error("The decoder printed an error.");
      return {
        bytes: new Uint8Array(decoder.getDecodedBuffer()),
        bits: decoder.getFrameInfo().bitsPerSample,
        isPlanar: decoder.getInterleaveMode?.() === 0,
      };
    } catch (error) {
      // A lack of memory is no fault of the file's.
      throw /out of memory|allocation failed/i.test(String(error))
        ? error
        : damaged("not all of its pixels can be decoded");
    } finally {
      decoder.delete();
    }
  };
}
