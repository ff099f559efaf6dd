// A browser, as the workflows see it.
import * as pathe from "pathe";
import manifest from "../../package.json" with { type: "json" };
import type { Picture } from "../../src/data/dataset.js";
import type { PictureCache } from "../../src/data/images/image-cache.js";
import { InputError } from "../../src/errors.js";
import type { Host } from "../../src/gpu/device.js";
import { decodeModel } from "../../src/models/io/model.js";
import type { StoredModel } from "../../src/models/stored.js";
import type { Platform } from "../../src/workflows/platform.js";
import { asControl } from "../controls.js";
import { prepareAllOf } from "../images/prepare.js";
import { openGpu } from "./device.js";
import { type PickedFile, PickedFiles } from "./picked-files.js";
import { browserStorage } from "./storage.js";

const MEMORY_BUDGET = 512 * 2 ** 20;

/** What the user gave the page for one job. */
export interface Given {
  picked?: PickedFile[];
  /** Paths among those that are to be left out of their folders. */
  leftOut?: string[];
  /** The one model that no job wrote, and the name that recipes know it by. */
  start?: { name: string; model: StoredModel };
  host?: Host;
}

export function browserPlatform({ picked = [], leftOut, start, host }: Given = {}): Platform {
  const files = new PickedFiles(picked, new Set(leftOut));
  return {
    version: manifest.version,
    files,
    storage: browserStorage,
    // A page has no working folder to resolve against.
    paths: { ...pathe, resolve: pathe.normalize },
    wordOption: asControl,
    base64: (bytes) => Buffer.from(bytes).toString("base64"),
    encodeImage,
    prepareAll: prepareAllOf(files),
    newPictureCache: spillingCache,
    openDevice: ({ precision }) => openGpu(precision, host),
    async readModel(reference) {
      if (reference === start?.name) return start.model;
      if (!(await browserStorage.exists(reference)))
        throw new InputError(`This page holds no model ${reference}, and cannot download one.`);
      const folder = (await browserStorage.exists(`${reference}/model`)) ? `${reference}/model` : reference;
      return decodeModel((file) => browserStorage.read(`${folder}/${file}`), folder);
    },
  };
}

async function encodeImage({ width, height, pixels }: Picture, format: string): Promise<Uint8Array> {
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d")!.putImageData(new ImageData(new Uint8ClampedArray(pixels), width, height), 0, 0);
  const blob = await canvas.convertToBlob({ type: `image/${format}`, quality: 0.85 });
  return new Uint8Array(await blob.arrayBuffer());
}

/** Past its budget it keeps blobs, which a browser moves to disk when it must. */
function spillingCache(): PictureCache {
  let held = 0;
  return {
    keep(picture) {
      held += picture.pixels.length;
      return held <= MEMORY_BUDGET ? () => picture : spilled(picture);
    },
    close() {},
  };
}

function spilled({ width, height, pixels }: Picture): () => Promise<Picture> {
  const blob = new Blob([pixels as BufferSource]);
  return async () => ({ width, height, pixels: new Uint8Array(await blob.arrayBuffer()) });
}
