// What the page provides for reading slides.
// The page's security policy forbids WebAssembly, so this is the build of OpenJPEG in plain JavaScript.
import loadOpenJpeg from "@cornerstonejs/codec-openjpeg/decode";
import { cornerstoneDecoder } from "../../src/data/images/cornerstone.js";
import type { SlideTools } from "../../src/data/slides/prepare-slide.js";
import type { Files } from "../../src/data/sources/files.js";
import { InputError } from "../../src/errors.js";
import { decodeJpeg } from "./jpeg.js";

const decodeWithOpenJpeg = cornerstoneDecoder(loadOpenJpeg, "J2KDecoder");

export function slideToolsOf(files: Files): SlideTools {
  return {
    files,
    codecs: {
      jpeg: (bytes) => decodeJpeg(Buffer.from(bytes)),
      jpeg2000: async (bytes) => (await decodeWithOpenJpeg(bytes)).bytes,
    },
    openSlide() {
      throw new InputError("is a slide that only the command line reads. The page takes SVS and tiled TIFF.");
    },
  };
}
