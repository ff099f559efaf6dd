import { normalize } from "pathe";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ImageSource, Picture } from "../../../src/data/dataset.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { engine } from "../engine.js";
import { useLoaded } from "./hooks.js";

/** With no picture yet, it keeps the picture's place. */
export function PictureView({ picture, label }: { picture?: Picture; label: string }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const { width = 1, height = 1, pixels = new Uint8Array(4) } = picture ?? {};
    Object.assign(canvas.current!, { width, height })
      .getContext("2d")!
      .putImageData(new ImageData(new Uint8ClampedArray(pixels), width, height), 0, 0);
  }, [picture]);
  return <canvas ref={canvas} role="img" aria-label={label} title={label} />;
}

const thumbnails = new WeakMap<Blob, Map<string, Promise<Picture>>>();

/** A small picture of an image among the files. Of a folder, it shows the first image. */
export function Thumbnail({ source, files }: { source: ImageSource; files: PickedFile[] }): VNode {
  const { value } = useLoaded(JSON.stringify([source, files.length]), async () => {
    const path = normalize(source.path);
    // The image may be inside a zip file.
    const needed = files.filter(
      (file) => `${path}/`.startsWith(`${file.path}/`) || file.path.startsWith(`${path}/`),
    );
    if (needed.length === 0) return undefined;
    const [{ blob }, key] = [needed[0], JSON.stringify(source)];
    const known = thumbnails.get(blob) ?? new Map<string, Promise<Picture>>();
    if (!known.has(key)) thumbnails.set(blob, known.set(key, engine.thumbnailOf(source, needed)));
    return await known.get(key);
  });
  return <PictureView picture={value} label={source.path} />;
}
