// Low-rank adapters (LoRA). A linear layer has one wherever its two tensors lie beside its weight, so a model's own
// code knows nothing of them.
import { mergeAdapter } from "../autograd/ops/adapted-linear.js";
import { Tensor } from "../autograd/tensor.js";
import type { Device } from "../gpu/device.js";
import { constant, uniform } from "./initialisers.js";
import type { Parameter } from "./ops.js";
import type { Weights } from "./weights.js";

export function adapterNames(weight: string): [down: string, up: string] {
  return [`${weight}.lora_down`, `${weight}.lora_up`];
}

/** `up` starts as zeros, so the layer starts as it was. */
export function adapterParameters(
  name: string,
  { shape, block }: Parameter,
  rank: number,
): [string, Parameter][] {
  const [[down, up], [outputs, inputs]] = [adapterNames(name), shape];
  return [
    [down, { shape: [rank, inputs], initialiser: uniform(1), block }],
    [up, { shape: [rank, outputs], initialiser: constant(0), block }],
  ];
}

/** The same network with no adapters: each is added into its weight. */
export async function mergeAdapters(device: Device, weights: Weights): Promise<Weights> {
  const merged = new Map(weights);
  for (const [name, { shape }] of weights) {
    const names = adapterNames(name);
    if (!weights.has(names[0])) continue;
    const program = device.compile(() => {
      const [weight, down, up] = [name, ...names]
        .map((each) => weights.get(each)!)
        .map((host) => Tensor.from(device, host.shape, host.values));
      return mergeAdapter(weight, { down, up }, weight.like()).keep();
    });
    program.run();
    merged.set(name, { shape, values: await program.outputs.read().finally(() => program.dispose()) });
    for (const each of names) merged.delete(each);
  }
  return merged;
}
