// A ViT's blocks are stored in several layouts, with layers joined or apart. This brings each to the one that timm
// gives the same network. The tensors have timm's names as far as renaming alone can give them.
import { joinValues, type HostTensor, type Weights } from "../../nn/weights.js";

/** How to cut and join tensors along their first axis, whether they are in memory or still in their file. */
export interface TensorTools<Item extends { shape: number[] }> {
  join(parts: Item[]): Item;
  /** One of three equal parts of a vector. */
  third(whole: Item, part: number): Item;
  zeros(length: number): Item;
}

type Shapes = ReadonlyMap<string, { shape: number[] }>;

/** Whether the MLP's first layer holds a gate as well, and so has twice the outputs that the second takes. */
export function hasPackedGate(tensors: Shapes): boolean {
  const [first, second] = ["fc1", "fc2"].map((layer) => tensors.get(`blocks.0.mlp.${layer}.weight`)?.shape);
  return !!first && !!second && first[0] === 2 * second[1];
}

/** Changes `tensors`. What does not fit is left as it is, for a later check to name. */
export function packBlocks<Item extends { shape: number[] }>(
  tensors: Map<string, Item>,
  rope: boolean,
  tools: TensorTools<Item>,
): void {
  const replace = (olds: string[], name: string, make: (parts: Item[]) => Item): void => {
    const parts = olds.flatMap((old) => tensors.get(old) ?? []);
    const areAlike = parts.every(({ shape }) => shape.join() === parts[0].shape.join());
    if (parts.length < olds.length || !areAlike || tensors.has(name)) return;
    for (const old of olds) tensors.delete(old);
    tensors.set(name, make(parts));
  };
  for (let index = 0; tensors.has(`blocks.${index}.norm1.weight`); index++) {
    const block = `blocks.${index}`;
    for (const kind of ["weight", "bias"]) {
      const join = (layers: string[], joined: string): void =>
        replace(
          layers.map((layer) => `${block}.${layer}.${kind}`),
          `${block}.${joined}.${kind}`,
          (parts) => tools.join(parts),
        );
      if (!rope || kind === "weight") join(["attn.q", "attn.k", "attn.v"], "attn.qkv");
      join(["mlp.fc1_g", "mlp.fc1_x"], "mlp.fc1");
      join(["mlp.fc1_x"], "mlp.fc1");
    }
    if (!rope) continue;

    // timm builds DINOv3 from its Eva class, which has other names, and no bias for the keys.
    const rename = (old: string, name: string): void =>
      replace([`${block}.${old}`], `${block}.${name}`, ([only]) => only);
    for (const branch of [1, 2]) rename(`ls${branch}.gamma`, `gamma_${branch}`);
    const [packed, [width]] = [
      tensors.get(`${block}.attn.qkv.bias`),
      tensors.get(`${block}.norm1.weight`)!.shape,
    ];
    // Meta stores a bias for the keys too, and a mask that keeps it from being used.
    const isMasked =
      packed?.shape.join() === String(3 * width) && tensors.delete(`${block}.attn.qkv.bias_mask`);
    if (isMasked) tensors.delete(`${block}.attn.qkv.bias`);
    for (const [part, third] of [
      ["q", 0],
      ["v", 2],
    ] as const) {
      rename(`attn.${part}.bias`, `attn.${part}_bias`);
      if (isMasked) tensors.set(`${block}.attn.${part}_bias`, tools.third(packed, third));
    }
    // Where the published biases are all zeros, timm leaves them out.
    const biases = ["q", "v"].map((part) => `${block}.attn.${part}_bias`);
    if (!biases.some((name) => tensors.has(name)))
      for (const name of biases) tensors.set(name, tools.zeros(width));
  }
}

export function packWeights(weights: Weights, rope: boolean): void {
  packBlocks<HostTensor>(weights, rope, {
    join: (parts) => ({ shape: stackedShape(parts), values: joinValues(parts.map(({ values }) => values)) }),
    third: ({ values }, part) => ({ shape: [values.length / 3], values: thirdOf(values, part) }),
    zeros: (length) => ({ shape: [length], values: new Float32Array(length) }),
  });
}

export function stackedShape(parts: { shape: number[] }[]): number[] {
  return parts[0].shape.with(0, parts.length * parts[0].shape[0]);
}

export function thirdOf(values: Float32Array, part: number): Float32Array {
  return values.slice((part * values.length) / 3, ((part + 1) * values.length) / 3);
}
