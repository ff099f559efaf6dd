// A job's features/ folder. Features come from patients' images, so they stay with the job and go to no shared cache.
import { InputError } from "../../errors.js";
import { decodeSafetensors, encodeSafetensors } from "../../models/io/safetensors.js";
import type { Features, FeatureStore } from "../../train/frozen-features.js";
import type { Platform } from "../platform.js";
import { BagFolder } from "./bag-folder.js";

/** Each addition is a new file, so that a study's tasks can add at once from several machines. */
export class FeatureFolder implements FeatureStore {
  readonly bags: BagFolder;
  private readonly path: string;
  private readonly backbones = new Map<string, Features>();
  private readonly filesRead = new Set<string>();

  constructor(
    private readonly platform: Platform,
    job: string,
    /** With `readOnly`, what is added is kept only in memory. */
    private readonly options: { readOnly?: boolean } = {},
  ) {
    this.path = platform.paths.join(job, "features");
    this.bags = new BagFolder(platform, job, options);
  }

  async open(backbone: string): Promise<Features> {
    const { storage, paths } = this.platform;
    if (!this.backbones.has(backbone)) this.backbones.set(backbone, new Map());
    const features = this.backbones.get(backbone)!;
    for (const name of await storage.list(this.path)) {
      if (!name.startsWith(backbone) || this.filesRead.has(name)) continue;
      this.filesRead.add(name);
      try {
        const { weights } = decodeSafetensors(await storage.read(paths.join(this.path, name)), name);
        for (const [key, { values }] of weights) features.set(key, values);
      } catch (error) {
        // What a damaged file held is computed again.
        if (!(error instanceof InputError)) throw error;
      }
    }
    return features;
  }

  async add(backbone: string, features: Features): Promise<void> {
    for (const [key, values] of features) this.backbones.get(backbone)!.set(key, values);
    if (this.options.readOnly) return;
    const keys = [...features.keys()];
    const name = `${backbone}-${keys[0]}-${keys.length}.safetensors`;
    const tensors = new Map([...features].map(([key, values]) => [key, { shape: [values.length], values }]));
    await this.platform.storage.write(this.platform.paths.join(this.path, name), encodeSafetensors(tensors));
    this.filesRead.add(name);
  }
}
