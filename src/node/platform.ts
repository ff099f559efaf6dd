// This computer, as the workflows see it.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import paths from "node:path";
import sharp from "sharp";
import { option } from "../errors.js";
import type { ExportPlatform } from "../workflows/export.js";
import type { PagePlatform } from "../workflows/page.js";
import { openDevice } from "./device.js";
import { prepareAll } from "./images/decode-pool.js";
import { SpillingCache } from "./images/picture-cache.js";
import { encodePng } from "./images/png.js";
import { disk } from "./storage/disk.js";
import { localFiles } from "./storage/local-files.js";
import { readModel } from "./storage/model-folder.js";
import { cachedTuning, cacheTuning } from "./storage/tuning-cache.js";

/** Of decoded pictures. The rest stream from disk. */
const MEMORY_BUDGET = 512 * 2 ** 20;

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

export const nodePlatform: ExportPlatform & PagePlatform = {
  version,
  files: localFiles,
  storage: disk,
  paths,
  wordOption: option,
  base64: (bytes) => Buffer.from(bytes).toString("base64"),
  async encodeImage(picture, format) {
    if (format === "png") return encodePng(picture);
    const { width, height, pixels } = picture;
    return sharp(pixels, { raw: { width, height, channels: 4 } })
      .jpeg({ quality: 85 })
      .toBuffer();
  },
  prepareAll,
  newPictureCache: () => new SpillingCache(MEMORY_BUDGET),
  // A job runs only our own kernels, which need no bounds checks.
  openDevice: (choice) => openDevice({ ...choice, unchecked: true }),
  tunings: { load: cachedTuning, save: cacheTuning },
  readModel,
  predictorPage: () => readFile(new URL("../export/template.html", import.meta.url), "utf8"),
  trainerPage: () => readFile(new URL("../demo/index.html", import.meta.url), "utf8"),
};
