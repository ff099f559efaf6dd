import type { Crop } from "../data/augment/crops.js";
import type { Picture, Sample } from "../data/dataset.js";
import type { InputOptions } from "../data/augment/feeds.js";
import { Predictor } from "../evaluate/predictor.js";
import { outlinesOf } from "../models/layout.js";
import type { Network } from "../models/network.js";
import { exampleCount, exampleOf, feedOptionsOf } from "./examples.js";
import type { Plan } from "./plan.js";

/** The index of a training example, or a held-out sample. */
type Item = number | Sample;
type OnProgress = (done: number, total: number) => void;

/** What frozen backbones make of images that never change. Each is computed once, and kept on the host. */
export class FixedFeatures {
  /** The network after its backbones, which takes these features in place of images. */
  readonly rest: Network;
  readonly feed: InputOptions;
  private readonly backbones: Predictor;
  private readonly known = new Map<Item, Float32Array>();

  constructor(
    network: Network,
    private readonly plan: Plan,
  ) {
    this.rest = { ...network, features: network.neck };
    this.feed = { pooledWidth: outlinesOf(network.architecture)[0].output.shape[1] };
    const backbones: Network = { ...network, features: (images) => network.backbone(images).pooled };
    this.backbones = new Predictor(backbones, feedOptionsOf(plan), false);
  }

  async computeAll(onProgress?: OnProgress): Promise<void> {
    await this.at([...Array(exampleCount(this.plan)).keys(), ...this.plan.splits.validation], onProgress);
  }

  async at(items: Item[], onProgress?: OnProgress): Promise<Float32Array[]> {
    const missing = items.filter((item) => !this.known.has(item));
    const computed = await this.backbones.predict(missing, (item) => this.imageOf(item), onProgress);
    missing.forEach((item, index) => this.known.set(item, Float32Array.from(computed[index].features)));
    return items.map((item) => this.known.get(item)!);
  }

  dispose(): void {
    this.backbones.dispose();
  }

  private async imageOf(item: Item): Promise<Crop | Picture> {
    const { dataset, recipe } = this.plan;
    if (typeof item !== "number") return dataset.picture(item, recipe.modality, "evaluation");
    return (await exampleOf(this.plan, item, 0)).image;
  }
}
