// A job's features/bags/ folder, with a file for each part of a bag. Features come from patients' images, so they
// stay with the job and go to no shared cache.
import { InputError } from "../../errors.js";
import { decodeSafetensors, encodeSafetensors } from "../../models/io/safetensors.js";
import type { BagStore } from "../../train/bags/bag-encoder.js";
import type { Platform } from "../platform.js";

/** So many bytes of features stay in memory. The rest are read from their files at each use. */
const MEMORY_BUDGET = 256 * 2 ** 20;

export class BagFolder implements BagStore {
  private readonly inMemory = new Map<string, Float32Array>();
  private bytesInMemory = 0;
  private neighbours?: Promise<string[]>;

  constructor(
    private readonly platform: Platform,
    private readonly job: string,
    /** With `readOnly`, nothing is written. */
    private readonly options: { readOnly?: boolean } = {},
  ) {}

  /** A part that a run or a study in the same parent folder has computed is copied from there. */
  async read(key: string): Promise<Float32Array | undefined> {
    const known = this.inMemory.get(key);
    if (known) return known;
    const own = await this.readFrom(this.job, key);
    if (own) return this.remember(key, own.values);
    for (const neighbour of await (this.neighbours ??= this.findNeighbours())) {
      const found = await this.readFrom(neighbour, key);
      if (!found) continue;
      await this.write(key, found.values, found.shape[1]);
      return found.values;
    }
    return undefined;
  }

  async write(key: string, values: Float32Array, width: number): Promise<boolean> {
    this.remember(key, values);
    if (this.options.readOnly) return this.inMemory.has(key);
    const tensors = new Map([["features", { shape: [values.length / width, width], values }]]);
    await this.platform.storage.write(
      this.pathIn(this.job, `${key}.safetensors`),
      encodeSafetensors(tensors),
    );
    return true;
  }

  /** Training reads every part in each epoch, so keeping the first ones serves better than keeping the latest. */
  private remember(key: string, values: Float32Array): Float32Array {
    if (this.bytesInMemory + values.byteLength > MEMORY_BUDGET) return values;
    this.inMemory.set(key, values);
    this.bytesInMemory += values.byteLength;
    return values;
  }

  private async readFrom(
    job: string,
    key: string,
  ): Promise<{ shape: number[]; values: Float32Array } | undefined> {
    const [{ storage }, path] = [this.platform, this.pathIn(job, `${key}.safetensors`)];
    try {
      if (!(await storage.exists(path))) return undefined;
      return decodeSafetensors(await storage.read(path), path).weights.get("features");
    } catch (error) {
      // What a damaged file held is computed again.
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }

  private async findNeighbours(): Promise<string[]> {
    const { storage, paths } = this.platform;
    const own = paths.resolve(this.job);
    // A parent that may not be listed has no neighbours to offer.
    const names = await storage.list(paths.dirname(own)).catch(() => []);
    const neighbours: string[] = [];
    for (const job of names.map((name) => paths.join(paths.dirname(own), name)))
      if (job !== own && (await storage.exists(this.pathIn(job)))) neighbours.push(job);
    return neighbours;
  }

  private pathIn(job: string, ...names: string[]): string {
    return this.platform.paths.join(job, "features", "bags", ...names);
  }
}
