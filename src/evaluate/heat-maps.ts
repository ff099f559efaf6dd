import { reshape, slice } from "../autograd/ops/index.js";
import { Tape } from "../autograd/tape.js";
import { Tensor } from "../autograd/tensor.js";
import { wholePicture } from "../data/augment/crops.js";
import type { Picture } from "../data/dataset.js";
import { ImageFeed } from "../data/augment/image-feed.js";
import { option } from "../errors.js";
import type { Device } from "../gpu/device.js";
import { ProgramCache } from "../gpu/program-cache.js";
import { definitionOf } from "../models/families.js";
import { loadNetwork, type Network } from "../models/network.js";
import type { Architecture, Preprocessing, StoredModel } from "../models/stored.js";
import { mostLikely, predictedClass, ruleOf, type Rule } from "./decision.js";
import { classTokenAttention, gradCam, gradCamSeed } from "./heat-map-ops.js";

/** A square grid over the network's input. `drawHeatMap` puts it over the original picture. */
export interface HeatMap {
  method: "attention" | "grad-cam";
  /** Set where the model has several backbones, and so a Grad-CAM for each. */
  backbone?: string;
  /** Row by row, unscaled, and never below 0. */
  values: Float32Array;
  /** The share of the input's side that the grid covers: less than 1 if whole cells leave a margin. */
  extent: number;
}

export interface Explanation {
  /** In the order of the model's classes. */
  probabilities: number[];
  /** A ViT's attention, if its head reads its class token, and then a Grad-CAM for each backbone. */
  maps: HeatMap[];
}

/** A batch's maps of one kind. Each row ends with the grid's `cells`. */
interface Layer extends Pick<HeatMap, "method" | "backbone"> {
  heat: Tensor;
  cells: number;
}

interface Outputs {
  feed: ImageFeed;
  chosen: Tensor;
  probabilities: Tensor;
  layers: Layer[];
}

const BATCH = 8;

/** A stored classifier on a device, ready to predict and to show where it looked. */
export class Explainer {
  readonly classes: string[];
  readonly rule?: Rule;
  private readonly programs: ProgramCache<[images: number], Outputs>;

  private constructor(
    private readonly network: Network,
    { preprocessing, classes, decision }: StoredModel,
  ) {
    this.classes = classes;
    this.rule = ruleOf({ classes, decision });
    this.programs = new ProgramCache(network.parameters.device, (count) =>
      recordMaps(network, preprocessing, count),
    );
  }

  static async load(device: Device, model: StoredModel): Promise<Explainer> {
    return new Explainer(await loadNetwork(device, model), model);
  }

  /** Takes evaluation views. Grad-CAM explains the class at `classIndex`, or else each one's prediction. */
  async explain(views: Picture[], classIndex: number = this.classes.length): Promise<Explanation[]> {
    if (views.length === 0) return [];
    const batch = await this.programs.largestMicroBatch(Math.min(BATCH, views.length), (images) => [images]);
    const explanations: Explanation[] = [];
    for (let start = 0; start < views.length; start += batch) {
      explanations.push(...(await this.explainBatch(views.slice(start, start + batch), classIndex)));
    }
    if (classIndex < this.classes.length) return explanations;
    // The device explains the likeliest class, which a threshold may overrule.
    for (const [at, { probabilities }] of explanations.entries()) {
      const predicted = predictedClass({ probabilities, rule: this.rule });
      if (predicted !== mostLikely(probabilities))
        [explanations[at]] = await this.explainBatch([views[at]], predicted);
    }
    return explanations;
  }

  dispose(): void {
    this.programs.dispose();
    this.network.parameters.dispose();
  }

  private async explainBatch(views: Picture[], classIndex: number): Promise<Explanation[]> {
    const program = this.programs.get(views.length);
    const { feed, chosen, probabilities, layers } = program.outputs;
    feed.write(views.map(wholePicture));
    chosen.write([classIndex]);
    program.run();
    const results = await Tensor.readAll([probabilities, ...layers.map(({ heat }) => heat)]);
    if (!results.every((values) => values.every(Number.isFinite))) {
      throw new Error(
        `A heat map is not finite. If it was made in mixed precision, use ${option("precision", "f32")}.`,
      );
    }
    const extent = extentOf(this.network.architecture);
    return views.map((_, image) => {
      const [row, ...heats] = results.map((values) => {
        const length = values.length / views.length;
        return values.subarray(image * length, (image + 1) * length);
      });
      const maps = layers.map(({ method, backbone, cells }, layer) => {
        return { method, backbone, values: heats[layer].slice(-cells), extent };
      });
      return { probabilities: [...row], maps };
    });
  }
}

/** What to call a map in a caption. */
export function titleOf({ method, backbone }: HeatMap): string {
  const title = method === "attention" ? "Attention" : "Grad-CAM";
  return backbone ? `${title}, ${backbone}` : title;
}

function recordMaps(network: Network, preprocessing: Preprocessing, count: number): Outputs {
  const { device } = network.parameters;
  const { imageSize } = network.architecture;
  const feed = new ImageFeed(device, count, { ...preprocessing, imageSize, largestPicture: imageSize ** 2 });
  const chosen = Tensor.zeros(device, [1], "u32");

  const tape = new Tape(device);
  const watched: [backbone: string, activations: Tensor][] = [];
  let projection: [qkv: Tensor, heads: number] | undefined;
  const logits = tape.record(() =>
    network.logits(
      network.features(feed.images, {
        onActivations: (backbone, activations: Tensor) => watched.push([backbone, tape.watch(activations)]),
        onProjection: (qkv: Tensor, heads) => (projection = [qkv, heads]),
      }),
    ),
  );

  const layers: Layer[] = [];
  const { prefix = 0, averaged } = network.definition.tokens ?? {};
  // The class token's attention says nothing of a head that does not read it.
  if (projection && !averaged) {
    const heat = classTokenAttention(...projection).keep();
    layers.push({ method: "attention", heat, cells: heat.columns - prefix });
  }
  const probabilities = network.probabilities(logits).keep();
  const gradients = tape.backward(logits, gradCamSeed(logits, chosen));
  for (const [name, activations] of watched) {
    const heat = gradCam(byCell(activations, prefix), byCell(gradients.get(activations)!, prefix)).keep();
    const backbone = watched.length > 1 ? name : undefined;
    layers.push({ method: "grad-cam", backbone, heat, cells: heat.columns });
  }
  return { feed, chosen, probabilities, layers };
}

/** A ViT's patch tokens or a CNN's feature map, as [images, cells, channels]. */
function byCell(tensor: Tensor, prefix: number): Tensor {
  if (tensor.shape.length === 3) return slice(tensor, 1, prefix);
  const [images, height, width, channels] = tensor.shape;
  return reshape(tensor, [images, height * width, channels]);
}

/** The share of an image's side that a model's maps cover. */
export function extentOf(architecture: Architecture): number {
  const { imageSize } = architecture;
  return 1 - (imageSize % (definitionOf(architecture).cellSize ?? 1)) / imageSize;
}
