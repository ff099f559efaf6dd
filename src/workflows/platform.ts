// All that a workflow needs from where it runs. Node and the page each implement it.
import type { Picture } from "../data/dataset.js";
import type { PictureCache } from "../data/images/image-cache.js";
import type { ImageReader } from "../data/images/prepare.js";
import type { OptionWording } from "../errors.js";
import type { Device } from "../gpu/device.js";
import type { Choice, Tuning } from "../gpu/tuning.js";
import type { StoredModel } from "../models/stored.js";
import type { DeviceChoice } from "./steps/device.js";

export interface Platform extends ImageReader {
  /** lumengrad's own. */
  version: string;
  /** Where results go. */
  storage: Storage;
  paths: Paths;
  /** For the options that a written file names, such as a report's warnings. */
  wordOption: OptionWording;
  base64(bytes: Uint8Array): string;

  encodeImage(picture: Picture, format: "png" | "jpeg"): Promise<Uint8Array>;
  newPictureCache(): PictureCache;

  openDevice(choice: DeviceChoice): Promise<Device>;
  /** Where the tuner's winners are kept. Without it, no run tunes. */
  tunings?: {
    load(device: Device, choice: Choice): Promise<Tuning | undefined>;
    save(device: Device, choice: Choice, tuning: Tuning): Promise<unknown>;
  };
  readModel(
    reference: string,
    options: { onProgress(file: string, done: number, total: number): void },
  ): Promise<StoredModel>;
}

/** What cannot be read or written throws an error that names its path and the cause. */
export interface Storage {
  exists(path: string): boolean | Promise<boolean>;
  /** The names in a folder, and none if it does not exist. */
  list(folder: string): Promise<string[]>;
  read(path: string): Promise<Uint8Array>;
  /** Replaces a file whole or not at all, and makes its folder if need be. */
  write(path: string, content: Uint8Array | string): Promise<void>;
  remove(path: string): Promise<void>;
  /** Keeps other writers out of a folder while `work` runs. `lost` is aborted if one takes it over. */
  withLock<T>(folder: string, work: (lost: AbortSignal) => Promise<T>): Promise<T>;
  /** Removes what a kill during `write` left in or below a folder. Hold its lock first. */
  removeDrafts?(folder: string): Promise<void>;
  temporaryFolder(): Promise<string>;
  /** Nothing if the path is free. A storage that only jobs write to, as a browser's is, has no need of this. */
  describe?(path: string): FileFacts | undefined;
  receipts?: Receipts;
}

/** What a path leads to, through any links. */
export interface FileFacts {
  /** A pipe counts as a device. */
  type: "file" | "folder" | "device" | "broken link";
  /** The same for every path to it. */
  identity: string;
  /** Changes when it is written. */
  version: string;
  size: number;
  /** Where it really is, if the path is a symbolic link. */
  linksTo?: string;
}

/** For an output whose content cannot show who wrote it. */
export interface Receipts {
  /** Remembers the file as it is now. */
  add(path: string): Promise<void>;
  /** Whether the file is still as it was remembered. */
  has(path: string): Promise<boolean>;
}

/** As in `node:path`. */
export interface Paths {
  sep: string;
  join(this: void, ...parts: string[]): string;
  resolve(this: void, path: string): string;
  relative(this: void, from: string, to: string): string;
  dirname(this: void, path: string): string;
  parse(this: void, path: string): { dir: string; base: string; name: string };
}
