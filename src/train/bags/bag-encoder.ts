// What a frozen encoder makes of cases' items. Features are kept under their files' digests, so that a part of a bag
// that was encoded once is never decoded again.
import type { ImageSource, Picture } from "../../data/dataset.js";
import { boxText } from "../../data/images/boxes.js";
import { readInOrder } from "../../data/images/in-order.js";
import type { ImageReader } from "../../data/images/prepare.js";
import { PART_ITEMS, type Bag } from "../../evaluate/bags/bag.js";
import { preprocessingOf } from "../../evaluate/classifier.js";
import { PREDICTION_BATCH, Predictor } from "../../evaluate/predictor.js";
import type { Device } from "../../gpu/device.js";
import { definitionOf } from "../../models/families.js";
import { modelShapes, outlinesOf } from "../../models/layout.js";
import { loadNetwork, type Network } from "../../models/network.js";
import type { StoredModel } from "../../models/stored.js";
import { backboneDigests, shortDigest } from "../frozen-features.js";
import { GivenBags } from "./given-bags.js";

type OnProgress = (done: number, total: number) => void;

/** Where a job keeps the parts of bags. */
export interface BagStore {
  /** Nothing for a part that is not there, or is damaged. */
  read(key: string): Promise<Float32Array | undefined>;
  /** Whether it was kept. */
  write(key: string, features: Float32Array, width: number): Promise<boolean>;
}

/** A case of which some item could not be read has no bag. */
export type Encoded = Bag | { problem: string };

interface Part {
  key: string;
  items: ImageSource[];
  /** Set while it is being computed and, if no store keeps it, afterwards too. */
  features?: Float32Array;
  /** How many of its items have no features yet. */
  waiting: number;
  problem?: string;
}

/** An item's row in a part. */
type Place = { part: Part; row: number };

/** Two batches, so that the second is uploaded while the first runs. */
const PICTURES_AT_ONCE = 2 * PREDICTION_BATCH;

/** A model's backbone alone, with no head of any kind. */
export function encoderOf({
  architecture,
  preprocessing,
  weights,
  antialiasPositions,
}: StoredModel): StoredModel {
  const names = modelShapes(architecture, 0);
  const own = new Map([...weights].filter(([name]) => names.has(name)));
  return { architecture, preprocessing, classes: [], weights: own, antialiasPositions };
}

export class BagEncoder {
  readonly width: number;
  private readonly encoder: StoredModel;
  /** Set for a model with no encoder. */
  private readonly given?: GivenBags;
  private digest?: Promise<string>;
  /** Loaded only once some features are missing. */
  private loaded?: { network: Network; predictor: Predictor };

  /** With no store, each bag holds its own features. */
  constructor(
    private readonly device: Device,
    model: StoredModel,
    private readonly reader: ImageReader,
    private readonly store?: BagStore,
  ) {
    this.encoder = encoderOf(model);
    this.width = outlinesOf(model.architecture)[0].output.shape[1];
    const { given } = definitionOf(model.architecture);
    this.given = given && new GivenBags(reader, given);
  }

  /** `onProgress` counts the items that had to be encoded. */
  async encode(cases: ImageSource[][], onProgress?: OnProgress): Promise<Encoded[]> {
    const { given } = this;
    if (given) {
      const bags: Encoded[] = [];
      for (const items of cases) bags.push(await given.bagOf(items));
      return bags;
    }
    const bags: Part[][] = [];
    for (const items of cases) bags.push(await this.partsOf(items));
    const missing = bags.flat().filter(({ waiting }) => waiting > 0);
    if (missing.length > 0) await this.compute(missing, onProgress);
    return bags.map((parts, at) => {
      const problem = parts.find((part) => part.problem)?.problem;
      if (problem) return { problem };
      return { size: cases[at].length, width: this.width, parts: parts.map((part) => () => this.read(part)) };
    });
  }

  dispose(): void {
    this.loaded?.predictor.dispose();
    this.loaded?.network.parameters.dispose();
  }

  private async partsOf(all: ImageSource[]): Promise<Part[]> {
    const encoder = await (this.digest ??= this.digestOfEncoder());
    const parts: Part[] = [];
    for (let start = 0; start < all.length; start += PART_ITEMS) {
      const items = all.slice(start, start + PART_ITEMS);
      const key = await shortDigest([encoder, items.map(identityOf)]);
      const isKept = (await this.store?.read(key))?.length === items.length * this.width;
      parts.push({ key, items, waiting: isKept ? 0 : items.length });
    }
    return parts;
  }

  private async read({ key, features }: Part): Promise<Float32Array> {
    const found = features ?? (await this.store!.read(key));
    if (found) return found;
    throw new Error("A file of features was removed while it was in use. Repeat the command.");
  }

  /** Streams the parts' items through the encoder, and stores each part as soon as it is whole. */
  private async compute(parts: Part[], onProgress?: OnProgress): Promise<void> {
    const predictor = await this.predictor();
    const { sources, places } = distinctItems(parts);
    const views = { names: ["evaluation" as const], preprocessing: preprocessingOf(this.encoder) };
    let [pending, done]: [{ index: number; picture: Picture }[], number] = [[], 0];
    const flush = async (): Promise<void> => {
      const predictions = await predictor.predict(pending, ({ picture }) => picture);
      for (const [at, { index }] of pending.entries())
        for (const place of places[index]) await this.fill(place, predictions[at].features);
      done += pending.length;
      pending = [];
      onProgress?.(done, sources.length);
    };
    onProgress?.(0, sources.length);
    for await (const { index, answer } of readInOrder(this.reader, sources, { views })) {
      if ("problem" in answer!) {
        for (const { part } of places[index]) part.problem ??= answer.problem;
        done++;
      } else if (pending.push({ index, picture: answer!.pictures[0] }) === PICTURES_AT_ONCE) await flush();
    }
    await flush();
  }

  private async fill({ part, row }: Place, features: number[]): Promise<void> {
    part.features ??= new Float32Array(part.items.length * this.width);
    part.features.set(features, row * this.width);
    if (--part.waiting > 0 || !this.store) return;
    if (await this.store.write(part.key, part.features, this.width)) delete part.features;
  }

  private async predictor(): Promise<Predictor> {
    if (!this.loaded) {
      const network = await loadNetwork(this.device, this.encoder);
      const backbone = { ...network, features: network.pooled };
      this.loaded = { network, predictor: new Predictor(backbone, this.encoder.preprocessing, false) };
    }
    return this.loaded.predictor;
  }

  /** Of all that turns a file into features, in an order that saving and loading a model leave as it is. */
  private async digestOfEncoder(): Promise<string> {
    const { architecture, preprocessing } = this.encoder;
    const inOrder = (settings: object): unknown =>
      Object.entries(settings)
        .filter(([, value]) => value !== undefined)
        .sort(([a], [b]) => (a < b ? -1 : 1));
    return shortDigest([
      inOrder(architecture),
      inOrder(preprocessing),
      this.device.tuning.precision,
      await backboneDigests(this.encoder),
    ]);
  }
}

function identityOf({ digest, frame, box, bitDepth }: ImageSource): string {
  return [digest, frame, boxText(box), bitDepth].join(" ");
}

/** The items to read, and for each the rows that it fills. A file that several cases have is read once. */
function distinctItems(parts: Part[]): { sources: ImageSource[]; places: Place[][] } {
  const [sources, places]: [ImageSource[], Place[][]] = [[], []];
  const firstUse = new Map<string | undefined, number>();
  for (const part of parts) {
    for (const [row, item] of part.items.entries()) {
      const isWholeFile = item.frame === undefined && !item.box;
      const index = (isWholeFile ? firstUse.get(item.digest) : undefined) ?? sources.push(item) - 1;
      if (isWholeFile) firstUse.set(item.digest, index);
      (places[index] ??= []).push({ part, row });
    }
  }
  return { sources, places };
}
