// What a frozen backbone makes of pictures that never change. A job computes each once, and keeps it.
import { wholePicture, type Crop } from "../data/augment/crops.js";
import type { Picture } from "../data/dataset.js";
import { digestOf } from "../data/images/prepare.js";
import { Predictor, type Predicting } from "../evaluate/predictor.js";
import type { Device } from "../gpu/device.js";
import { outlinesOf } from "../models/layout.js";
import { loadNetwork, type Network } from "../models/network.js";
import type { StoredModel } from "../models/stored.js";
import type { BagStore } from "./bags/bag-encoder.js";

type OnProgress = (done: number, total: number) => void;

/** One backbone's features, each under a digest of the picture that it is of. */
export type Features = Map<string, Float32Array>;

/** Where a job keeps features. `backbone` is a digest of the weights, the preprocessing and the precision. */
export interface FeatureStore {
  /** All that is known so far. It grows with each `add`. */
  open(backbone: string): Promise<Features>;
  add(backbone: string, features: Features): Promise<void>;
  /** For cases, whose features are too many to hold in memory. */
  bags?: BagStore;
}

/** A kill loses no more than this. */
const SECONDS_BETWEEN_SAVES = 60;
/** How many pictures are looked up at a time, which bounds how many are in memory. */
const PICTURES_AT_ONCE = 64;
/** Of a digest in hexadecimal: 128 bits. */
const KEY_LENGTH = 32;

export class FrozenFeatures {
  /** The network after its backbone, which takes these features in place of images. */
  readonly rest: Network;
  readonly feed: { pooledWidth: number };
  private readonly backbone: Predictor;
  private key?: Promise<string>;

  /** `network` holds the weights of `model`. With `augmentations`, a crop may have one. */
  constructor(
    private readonly network: Network,
    private readonly model: StoredModel,
    private readonly store: FeatureStore = inMemory(),
    augmentations: boolean = false,
  ) {
    this.rest = { ...network, features: network.neck };
    this.feed = { pooledWidth: outlinesOf(network.architecture)[0].output.shape[1] };
    const feed = { ...model.preprocessing, augmentations };
    this.backbone = new Predictor({ ...network, features: network.pooled }, feed, false);
  }

  /** `cropOf` gives the whole of each item's evaluation view, with any augmentation. */
  async of<Item>(
    items: Item[],
    cropOf: (item: Item) => Promise<Crop>,
    onProgress?: OnProgress,
  ): Promise<Float32Array[]> {
    const backbone = await (this.key ??= this.digestOfBackbone());
    const known = await this.store.open(backbone);
    const found: Float32Array[] = [];
    let [unsaved, savedAt]: [Features, number] = [new Map<string, Float32Array>(), performance.now()];
    const save = async (): Promise<void> => {
      const features = unsaved;
      [unsaved, savedAt] = [new Map<string, Float32Array>(), performance.now()];
      if (features.size > 0) await this.store.add(backbone, features);
    };
    try {
      for (let start = 0; start < items.length; start += PICTURES_AT_ONCE) {
        const crops = await Promise.all(
          items.slice(start, start + PICTURES_AT_ONCE).map((item) => cropOf(item)),
        );
        const keys = await Promise.all(crops.map(digestOfCrop));
        const missing = [...keys.keys()].filter((at) => !known.has(keys[at]) && !unsaved.has(keys[at]));
        const computed = await this.backbone.predict(missing, (at) => crops[at]);
        missing.forEach((at, row) => unsaved.set(keys[at], Float32Array.from(computed[row].features)));
        found.push(...keys.map((key) => known.get(key) ?? unsaved.get(key)!));
        if (performance.now() - savedAt > 1000 * SECONDS_BETWEEN_SAVES) await save();
        onProgress?.(found.length, items.length);
      }
    } finally {
      await save();
    }
    return found;
  }

  dispose(): void {
    this.backbone.dispose();
  }

  private async digestOfBackbone(): Promise<string> {
    const { architecture, preprocessing } = this.model;
    const { core, precision } = this.network.parameters.device.tuning;
    const { mean, std, clahe, standardise } = preprocessing;
    // Models that join the same backbones share their features, whatever comes after those.
    // The settings are sorted, since a start in Transformers' format and the model saved from it list them differently.
    const settings = Object.entries(architecture).filter(([, value]) => value !== undefined);
    const layers =
      this.network.definition.members ?? settings.sort(([one], [other]) => (one < other ? -1 : 1));
    const tensors = await backboneDigests(this.model);
    return shortDigest([
      layers,
      architecture.imageSize,
      mean,
      std,
      clahe,
      standardise,
      core,
      precision,
      tensors,
    ]);
  }
}

/** A trained model that predicts from pictures, and takes its frozen backbone's part from the store where it can. */
export async function overFrozenFeatures(
  device: Device,
  model: StoredModel,
  store: FeatureStore,
): Promise<{ predictor: Predicting; dispose(): void }> {
  const network = await loadNetwork(device, model);
  const frozen = new FrozenFeatures(network, model, store);
  const rest = new Predictor(frozen.rest, frozen.feed, true);
  const predict: Predicting["predict"] = async (items, inputOf, onProgress) => {
    const features = await frozen.of(
      items,
      async (item) => wholePicture((await inputOf(item)) as Picture),
      onProgress,
    );
    return rest.predict(features, (each) => each);
  };
  return {
    predictor: { predict },
    dispose: () => [rest, frozen, network.parameters].forEach((owned) => owned.dispose()),
  };
}

/** A digest of each of the backbone's tensors. */
export async function backboneDigests({ architecture, weights }: StoredModel): Promise<string[]> {
  const digests: string[] = [];
  for (const name of outlinesOf(architecture)[0].parameters.keys())
    digests.push(await digestOf(bytesOf(weights.get(name)!.values)));
  return digests;
}

async function digestOfCrop({ picture, augmentation }: Crop): Promise<string> {
  return shortDigest([await digestOf(bytesOf(picture.pixels)), augmentation]);
}

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array<ArrayBuffer> {
  return new Uint8Array(buffer as ArrayBuffer, byteOffset, byteLength);
}

export async function shortDigest(facts: unknown): Promise<string> {
  return (await digestOf(new TextEncoder().encode(JSON.stringify(facts)))).slice(0, KEY_LENGTH);
}

/** For one backbone, in work that has no folder. */
function inMemory(): FeatureStore {
  const known: Features = new Map();
  return {
    open: () => Promise.resolve(known),
    add: (_, features) => Promise.resolve(features.forEach((values, key) => known.set(key, values))),
  };
}
