import type { Picture } from "../../src/data/dataset.js";
import { InputError } from "../../src/errors.js";
import { damaged } from "../../src/data/images/refusals.js";

/** The browser's own decoder. A canvas keeps colours exactly only where they are opaque. */
export async function decodeNatively(bytes: Uint8Array): Promise<Picture> {
  const bitmap = await createImageBitmap(new Blob([bytes as BufferSource]), {
    colorSpaceConversion: "none",
    imageOrientation: "from-image",
  }).catch(() => {
    throw damaged("the browser cannot decode it");
  });
  const { width, height } = bitmap;
  const canvas = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
  canvas.drawImage(bitmap, 0, 0);
  bitmap.close();
  return { width, height, pixels: new Uint8Array(canvas.getImageData(0, 0, width, height).data.buffer) };
}

export function commandLineOnly(kind: string): InputError {
  return new InputError(`is ${kind}, which only the command line reads. Save it as an RGB PNG.`);
}
