import { BINDING_ALIGNMENT } from "../gpu/memory.js";
import type { Tensor } from "./tensor.js";

type Tensors = Record<string, Tensor | undefined>;

/**
 * Calls `launch` with the tensors whole or, where one is larger than a binding may be, with each run of
 * images in turn, of at most `mostImages`. Batch norm needs its whole batch, so a CNN splits its dispatches instead.
 */
export function inParts<Named extends Tensors>(
  tensors: Named,
  launch: (part: Named, index: number) => void,
  mostImages: number = Infinity,
): void {
  const present = Object.values(tensors).filter((tensor) => tensor !== undefined);
  const [{ shape, device }] = present;
  const images = shape.length > 1 ? shape[0] : 1;
  const fits = (count: number): boolean =>
    present.every(({ bytes }) => {
      const part = (bytes / images) * count;
      return part <= device.bindingLimit && (count === images || part % BINDING_ALIGNMENT === 0);
    });
  let count = Math.min(images, mostImages);
  while (count > 0 && !fits(count)) count--;
  // If nothing fits, the program will say which tensor is too large.
  if (count === 0 || count === images) return launch(tensors, 0);

  for (let start = 0; start < images; start += count) {
    const length = Math.min(count, images - start);
    const entries = Object.entries(tensors).map(([name, tensor]) => [name, tensor?.range(start, length)]);
    launch(Object.fromEntries(entries) as Named, start / count);
  }
}
