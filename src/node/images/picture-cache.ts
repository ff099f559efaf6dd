import { randomUUID } from "node:crypto";
import { closeSync, openSync, read, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Picture } from "../../data/dataset.js";
import type { PictureCache } from "../../data/images/image-cache.js";
import { InputError } from "../../errors.js";

const readAt = promisify(read);

/** Holds pictures in memory up to a budget, and the rest in one temporary file. */
export class SpillingCache implements PictureCache {
  private bytesInMemory = 0;
  private bytesOnDisk = 0;
  private file?: number;

  constructor(private readonly memoryBudget: number) {}

  keep(picture: Picture): () => Picture | Promise<Picture> {
    if (this.bytesInMemory + picture.pixels.length > this.memoryBudget) {
      return this.reader(picture.width, picture.height, this.append(picture.pixels));
    }
    this.bytesInMemory += picture.pixels.length;
    return () => picture;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }

  /** Returns where in the file the bytes start. */
  private append(pixels: Uint8Array): number {
    try {
      this.file ??= openNamelessFile();
      writeFileSync(this.file, pixels);
    } catch (error) {
      throw new InputError(
        `The decoded images do not fit in memory and cannot be written to ${tmpdir()} (${(error as Error).message}). ` +
          "Set TMPDIR (TEMP on Windows) to a folder with more room.",
      );
    }
    this.bytesOnDisk += pixels.length;
    return this.bytesOnDisk - pixels.length;
  }

  // A method of its own: a closure made in `keep` would hold on to the pixels.
  private reader(width: number, height: number, position: number): () => Promise<Picture> {
    return async () => {
      const pixels = new Uint8Array(width * height * 4);
      await readAt(this.file!, pixels, 0, pixels.length, position);
      return { width, height, pixels };
    };
  }
}

/** Unlinked at once, so that no patient's image is left behind however the process ends. */
function openNamelessFile(): number {
  const path = join(tmpdir(), `lumengrad-${randomUUID()}`);
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return file;
}
