// What a job reads. Files are known by their identity, so that no link or other spelling of a path hides one.
import type { ImageRequest, PrepareAll } from "../../data/images/prepare.js";
import type { FileFacts, Platform } from "../platform.js";
import { filesOfModel } from "./model-files.js";

/** The options that name a job's inputs. The rest, such as a sheet's images, are noted as they are read. */
export interface NamedInputs {
  data?: string[];
  join?: string[];
  model?: string;
}

export class Inputs {
  private readonly identities = new Set<string>();
  // Most jobs replace nothing, so these are looked up only once a file stands in an output's place.
  private readonly unseenFiles: Set<string>;
  private readonly unseenModels: Set<string>;

  constructor(
    private readonly platform: Platform,
    { data = [], join = [], model }: NamedInputs,
  ) {
    this.unseenFiles = new Set([...data, ...join]);
    this.unseenModels = new Set(model === undefined ? [] : [model]);
  }

  async include({ identity }: FileFacts): Promise<boolean> {
    for (const reference of this.unseenModels)
      for (const path of await filesOfModel(this.platform, reference)) this.unseenFiles.add(path);
    this.unseenModels.clear();
    for (const path of this.unseenFiles) {
      const found = this.fileOf(path);
      if (found) this.identities.add(found.identity);
    }
    this.unseenFiles.clear();
    return this.identities.has(identity);
  }

  /** A path that leads into a zip file stands for that file. */
  private fileOf(path: string): FileFacts | undefined {
    const { storage, paths } = this.platform;
    const above = paths.dirname(path);
    return storage.describe?.(path) ?? (above === path ? undefined : this.fileOf(above));
  }

  /** Counts the files of the model, the run or the study in this folder, if it holds one. */
  addModel(folder: string): void {
    this.unseenModels.add(folder);
  }

  /** For a file that was opened, and turned out to be no input. Call it before any output is claimed. */
  passOver(path: string): void {
    this.unseenFiles.delete(path);
  }

  /** The platform, with its reading noted. `beforeImages` is waited for once a list of images is known. */
  watch(beforeImages: () => Promise<void>): Platform {
    const { platform, unseenFiles, unseenModels } = this;
    const { files, storage } = platform;
    if (!storage.describe) return platform;
    async function* prepareAll(lazily: Iterable<ImageRequest>): ReturnType<PrepareAll> {
      const requests = [...lazily];
      for (const { path } of requests) unseenFiles.add(path);
      await beforeImages();
      yield* platform.prepareAll(requests);
    }
    return {
      ...platform,
      prepareAll,
      files: {
        ...files,
        read(path, length) {
          // The start of a file is read only to learn its type.
          if (length === undefined) unseenFiles.add(path);
          return files.read(path, length);
        },
      },
      readModel(reference, options) {
        unseenModels.add(reference);
        return platform.readModel(reference, options);
      },
    };
  }
}
