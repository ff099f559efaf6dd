// A module as data: the layers that its function calls, in order. Saved with a model, the list runs anywhere that a
// built-in network does, with none of its author's code.
import type { Shape } from "../autograd/tensor.js";
import { InputError } from "../errors.js";
import type { Layers } from "./layers.js";
import type { Value } from "./ops.js";
import { outline } from "./outline.js";

export const LAYER_KINDS = [
  ...([
    "linear",
    "mlp",
    "convolution",
    "depthwiseConvolution",
    "normalisedConvolution",
    "batchNorm",
    "layerNorm",
  ] as const),
  ...([
    "add",
    "relu",
    "gelu",
    "silu",
    "swiglu",
    "rotary",
    "attention",
    "dropout",
    "maxPool",
    "averagePool",
  ] as const),
  ...(["globalAveragePool", "mean", "reshape", "slice", "concatenate"] as const),
] satisfies (keyof Layers)[];

/** Each is a kind of layer and its arguments, as JSON. `{ value: n }` is the nth layer's output, or for 0 the input. */
export type LayerList = [kind: (typeof LAYER_KINDS)[number], ...inputs: unknown[]][];

type AnyLayer = (...inputs: unknown[]) => Value;

/** The list ends with the layer whose output the function returns. */
export function listLayers(input: Shape, define: (layers: Layers, x: Value) => Value): LayerList {
  const [list, values]: [LayerList, Value[]] = [[], []];
  const asJson = (_: string, argument: unknown): unknown =>
    values.includes(argument as Value) ? { value: values.indexOf(argument as Value) } : argument;
  const { output } = outline(input, (layers, x) => {
    values.push(x);
    const recorded =
      (kind: LayerList[number][0]): AnyLayer =>
      (...inputs) => {
        list.push(JSON.parse(JSON.stringify([kind, ...inputs], asJson)) as LayerList[number]);
        values.push((layers[kind] as AnyLayer)(...inputs));
        return values.at(-1)!;
      };
    return define(
      Object.fromEntries(LAYER_KINDS.map((kind) => [kind, recorded(kind)])) as unknown as Layers,
      x,
    );
  });
  if (values.indexOf(output) > 0) return list.slice(0, values.indexOf(output));
  throw new InputError("The module's function must return the output of one of its layers.");
}

/** `onValue` sees the input and then each layer's output, before they are used. */
export function runLayers(
  list: LayerList,
  layers: Layers,
  x: Value,
  onValue: (value: Value, place: number) => void,
): Value {
  const values = [x];
  onValue(x, 0);
  const fromJson = (_: string, argument: unknown): unknown =>
    argument instanceof Object && "value" in argument
      ? values[argument.value as number]
      : (argument ?? undefined);
  for (const [kind, ...stored] of list) {
    const inputs = JSON.parse(JSON.stringify(stored), fromJson) as unknown[];
    // The list was made with a batch of one.
    if (kind === "reshape") (inputs[1] as number[])[0] *= x.shape[0];
    values.push((layers[kind] as AnyLayer)(...inputs));
    onValue(values.at(-1)!, values.length - 1);
  }
  return values.at(-1)!;
}
