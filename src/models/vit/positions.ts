import type { HostTensor } from "../stored.js";

/**
 * The matrix R, [prefix + to², prefix + from²], for which R · pos_embed is the embedding on a grid of another size.
 * The prefix passes through. It is PyTorch's bicubic `interpolate`, which timm calls with
 * antialiasing and Transformers without.
 */
export function gridResampling(from: number, to: number, antialias: boolean, prefix: number = 1): HostTensor {
  const taps = antialias ? antialiasedTaps : plainTaps;
  const axis = Array.from({ length: to }, (_, index) => taps((index + 0.5) * (from / to) - 0.5, from, to));
  const [rows, columns] = [prefix + to * to, prefix + from * from];
  const values = new Float32Array(rows * columns);
  let row = 0;
  for (; row < prefix; row++) values[row * columns + row] = 1;
  for (const vertical of axis) {
    for (const horizontal of axis) {
      const weights = vertical.flatMap((y) => horizontal.map((x) => y * x));
      values.set(weights, row++ * columns + prefix);
    }
  }
  return { shape: [rows, columns], values };
}

/** The four cells around `centre`; beyond the edge, the edge's cell repeats. */
function plainTaps(centre: number, from: number): number[] {
  const weights = new Array<number>(from).fill(0);
  for (let cell = Math.floor(centre) - 1; cell <= Math.floor(centre) + 2; cell++) {
    weights[Math.min(Math.max(cell, 0), from - 1)] += cubic(cell - centre, -0.75);
  }
  return weights;
}

/** Pillow's filter: widened when shrinking, and renormalised where the edge cuts it off. */
function antialiasedTaps(centre: number, from: number, to: number): number[] {
  const widening = Math.max(from / to, 1);
  const weights = Array.from({ length: from }, (_, cell) => cubic((cell - centre) / widening, -0.5));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

/** Keys' cubic convolution kernel, whose slope at distance 1 is `a`. */
function cubic(offset: number, a: number): number {
  const x = Math.abs(offset);
  if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (x - 1) * (x - 2) ** 2 : 0;
}
