import { cast } from "../autograd/ops/index.js";
import { Tape, unrecorded } from "../autograd/tape.js";
import type { Tensor } from "../autograd/tensor.js";
import type { Device } from "../gpu/device.js";
import { definitionOf } from "../models/families.js";
import type { Weights } from "../models/stored.js";
import { Module } from "../nn/module.js";
import { outline } from "../nn/outline.js";
import { Parameters } from "../nn/parameters.js";
import type { Design } from "./design.js";
import { objectiveOf } from "./objectives/index.js";
import { Optimizer } from "./optimizer.js";

/** From last feature maps to the adversary's logits. */
export type Judge = (maps: Tensor) => Tensor;

const PREFIX = "adversary.";

/** A network that reads the model's last feature map, and trains against the model with an optimizer of its own. */
export class Adversary {
  readonly optimizer: Optimizer;
  private readonly module: Module;
  private readonly parameters: Parameters;

  constructor(device: Device, { architecture, recipe }: Design) {
    const [model, { imageSize }] = [definitionOf(architecture), architecture];
    const { output } = outline([imageSize, imageSize, 3], (layers, x) => model.backbone(layers, x, {}).map!);
    this.module = new Module(output.shape.slice(1), (layers, map) =>
      objectiveOf(recipe).adversary!(layers, map, model),
    );
    this.parameters = new Parameters(device, this.module.initialWeights(recipe.seed));
    this.optimizer = new Optimizer(this.parameters, { ...recipe, kind: recipe.optimizer });
  }

  /**
   * Takes a step down `loss`, in the midst of the model's forward pass and without moving the model. Gives the
   * judge as it then stands, through which gradients reach only the model.
   */
  learn(loss: (judge: Judge) => Tensor): Judge {
    const { parameters, optimizer } = this;
    unrecorded(parameters.device, () => {
      const tape = new Tape(parameters.device);
      tape.backward(
        tape.record(() => loss(this.judgeWith(parameters))),
        optimizer.lossScale,
      );
      optimizer.launchUpdate();
    });
    return this.judgeWith(parameters.asConstants());
  }

  /** Its weights and its optimizer's state, under names that start with `adversary.`. */
  async read(): Promise<Weights> {
    const state = [...(await this.parameters.read()), ...(await this.optimizer.read())];
    return new Map(state.map(([name, tensor]) => [PREFIX + name, tensor]));
  }

  write(tensors: Weights): void {
    const own = [...tensors].filter(([name]) => name.startsWith(PREFIX));
    const state = new Map(own.map(([name, tensor]) => [name.slice(PREFIX.length), tensor]));
    this.parameters.write(state);
    this.optimizer.write(state);
  }

  dispose(): void {
    this.optimizer.dispose();
    this.parameters.dispose();
  }

  private judgeWith(parameters: Parameters): Judge {
    return (maps) => cast(this.module.forward(parameters, maps), "f32");
  }
}
