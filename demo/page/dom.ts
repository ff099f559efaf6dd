import type { Picture } from "../../src/data/dataset.js";

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** A screen reader announces every write to a status, even of the same words. */
export function setText(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** Strings among the children become text, so no name of a file or a class is ever read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function canvasOf({ width, height, pixels }: Picture, description: string): HTMLCanvasElement {
  const canvas = element("canvas", { width, height, role: "img", ariaLabel: description });
  canvas.getContext("2d")!.putImageData(new ImageData(new Uint8ClampedArray(pixels), width, height), 0, 0);
  return canvas;
}

export function figureOf(canvases: HTMLCanvasElement[], caption: string): HTMLElement {
  return element("figure", {}, ...canvases, element("figcaption", {}, caption));
}

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  // The browser may first ask where to save it.
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}
