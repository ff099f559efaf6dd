// What Node provides for reading slides.
import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SlideTools } from "../../../data/slides/prepare-slide.js";
import { localFiles } from "../../storage/local-files.js";
import { decodeStill } from "../decode-still.js";
import { decodeWithOpenJpeg } from "../dicom/jpeg-codecs.js";
import { encodePng } from "../png.js";

export const slideTools: SlideTools = {
  files: localFiles,
  codecs: {
    jpeg: async (bytes) => (await decodeStill(bytes)).picture,
    jpeg2000: async (bytes) => (await decodeWithOpenJpeg(bytes)).bytes,
  },
  openSlide: async (path) => (await import("./openslide.js")).openWithOpenSlide(path),
  // A new folder, which only this user can open, holds nothing that the picture could replace.
  async saveThumbnail(name, picture) {
    const path = join(await mkdtemp(join(tmpdir(), "lumengrad-")), name);
    await writeFile(path, encodePng(picture));
    return path;
  },
};
