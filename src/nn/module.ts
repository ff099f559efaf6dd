import { formatShape, Tensor, type Shape } from "../autograd/tensor.js";
import { InputError } from "../errors.js";
import { deviceOps } from "./device-ops.js";
import { initialTensor } from "./initialisers.js";
import { listLayers, type LayerList } from "./layer-list.js";
import { createLayers, type Layers } from "./layers.js";
import type { Parameter, Value } from "./ops.js";
import { outline } from "./outline.js";
import { Parameters } from "./parameters.js";
import { checkShape, type Weights } from "./weights.js";

/** A model written once, as a function of its layers. Its weights and its forward pass both follow from that. */
export class Module {
  /** @internal */
  readonly parameters: Map<string, Parameter>;

  /** `input` is the shape of one sample. */
  constructor(
    readonly input: Shape,
    private readonly define: (layers: Layers, x: Value) => Value,
  ) {
    checkShape("The module's input", input);
    if (typeof define !== "function") throw new InputError("A module needs a function of (layers, x).");
    const { parameters, fits, output } = outline(input, define);
    if (!fits)
      throw new InputError(`An input of ${formatShape(input)} is too small for the module's windows.`);
    for (const [name, { shape }] of parameters) checkShape(name, shape);
    checkShape("What the module's function returns", output?.shape);
    this.parameters = parameters;
  }

  /** @internal */
  layerList(): LayerList {
    return listLayers(this.input, this.define);
  }

  initialWeights(seed: number = 0): Weights {
    if (!Number.isInteger(seed)) throw new InputError("The seed must be a whole number.", { option: "seed" });
    return new Map([...this.parameters].map(([name, each]) => [name, initialTensor(name, each, seed)]));
  }

  /** With `keys`, random u32 bits for each sample, dropout and batch norm run as in training. */
  forward(parameters: Parameters, x: Tensor, { keys }: { keys?: Tensor } = {}): Tensor {
    if (!(parameters instanceof Parameters)) throw new InputError("forward takes the Parameters first.");
    if (!(x instanceof Tensor) || x.shape.slice(1).join() !== this.input.join())
      throw new InputError(`The module takes a Tensor of [samples, ${this.input.join(", ")}].`);
    return this.define(createLayers(deviceOps(parameters, keys)), x) as Tensor;
  }
}
