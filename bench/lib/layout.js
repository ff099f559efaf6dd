// Rearranges inputs on the host, outside the timed work, so that each peer has the layout it is fastest with.

/** The tensor with its axes in the given order. */
export function permute({ values, shape }, order) {
  const strides = order.map((axis) => shape.slice(axis + 1).reduce((product, size) => product * size, 1));
  const result = { values: new Float32Array(values.length), shape: order.map((axis) => shape[axis]) };
  let written = 0;
  function copy(axis, start) {
    for (let index = 0; index < result.shape[axis]; index++) {
      const source = start + index * strides[axis];
      if (axis === order.length - 1) result.values[written++] = values[source];
      else copy(axis + 1, source);
    }
  }
  copy(0, 0);
  return result;
}

/** Undoes `permute` with the same order. */
export function unpermute(tensor, order) {
  const inverse = order.map((_, axis) => order.indexOf(axis));
  return permute(tensor, inverse);
}

/** The tensor with its first axis cut short or filled out with zeros. */
function resizeFirstAxis({ values, shape: [size, ...rest] }, newSize) {
  const resized = new Float32Array((values.length / size) * newSize);
  resized.set(values.subarray(0, resized.length));
  return { values: resized, shape: [newSize, ...rest] };
}

/** Both WebGPU peers take their fast paths only on sizes that divide well, and a ViT's token count is odd. */
export function padTokens(tokens, unpadded) {
  return unpadded ? tokens : Math.ceil(tokens / 8) * 8;
}

/** Added to the scores, hides the keys past `tokens`. */
export function keyMask(tokens, paddedTokens) {
  return new Float32Array(paddedTokens).fill(-1e9, tokens);
}

/** From [images, tokens, parts, heads, headSize] to one [images, heads, paddedTokens, headSize] a part. */
export function splitHeads(values, { images, tokens, heads, headSize }, paddedTokens) {
  const parts = values.length / (images * tokens * heads * headSize);
  const byToken = permute({ values, shape: [images, tokens, parts, heads * headSize] }, [1, 2, 0, 3]);
  const padded = resizeFirstAxis(byToken, paddedTokens).values;
  const byPart = permute(
    { values: padded, shape: [paddedTokens, parts * images * heads, headSize] },
    [1, 0, 2],
  );
  const size = padded.length / parts;
  return Array.from({ length: parts }, (_, part) => ({
    values: byPart.values.slice(part * size, (part + 1) * size),
    shape: [images, heads, paddedTokens, headSize],
  }));
}

/** The inverse of `splitHeads`, from each part's values. */
export function joinHeads(parts, { images, tokens, heads, headSize }, paddedTokens) {
  const values = new Float32Array(parts.length * parts[0].length);
  parts.forEach((part, index) => values.set(part, index * part.length));
  const shape = [parts.length, images, heads, paddedTokens, headSize];
  const byToken = resizeFirstAxis(permute({ values, shape }, [3, 1, 0, 2, 4]), tokens);
  const width = parts.length * heads * headSize;
  return permute({ values: byToken.values, shape: [tokens, images, width] }, [1, 0, 2]).values;
}

/** timm's weights with every matrix as [inputs, outputs], a patch's inputs ordered row, column, channel. */
export function inputsFirst(weights) {
  const convert = (tensor) => {
    if (tensor.shape.length === 2) return permute(tensor, [1, 0]);
    if (tensor.shape.length !== 4) return tensor;
    const [outputs, channels, rows, columns] = tensor.shape;
    return { values: permute(tensor, [2, 3, 1, 0]).values, shape: [rows * columns * channels, outputs] };
  };
  return [...weights].map(([name, tensor]) => [name, convert(tensor)]);
}
