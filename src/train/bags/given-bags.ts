// Bags whose features were made elsewhere. They stay in their HDF5 files, and are read from there a part at a time.
import { groupBy } from "../../collections.js";
import type { ImageSource } from "../../data/dataset.js";
import type { ImageReader } from "../../data/images/prepare.js";
import {
  areAlike,
  describeFeatures,
  type FeatureKind,
  readFeatureRows,
} from "../../data/slides/feature-files.js";
import { isFeatureFile } from "../../data/slides/names.js";
import { InputError } from "../../errors.js";
import { type Bag, PART_ITEMS } from "../../evaluate/bags/bag.js";

/** So many bytes of features stay in memory. Training reads every part in each epoch, so the first ones are kept. */
const MEMORY_BUDGET = 512 * 2 ** 20;

/** Some rows of a file, which follow one another. */
interface Rows {
  path: string;
  first: number;
  count: number;
}

export class GivenBags {
  private bytesInMemory = 0;

  /** `kind` is what the model learnt from. */
  constructor(
    private readonly reader: ImageReader,
    private readonly kind: FeatureKind,
  ) {}

  /** A case's items are all the rows of each of its files, in order. */
  async bagOf(items: ImageSource[]): Promise<Bag | { problem: string }> {
    const files = Array.from(
      groupBy(items, ({ path }) => path),
      ([path, rows]) => ({ path, count: rows.length }),
    );
    try {
      for (const { path } of files) await this.checkKind(path);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { problem: error.message };
    }
    return {
      size: items.length,
      width: this.kind.width,
      parts: inParts(files).map((part) => this.readerOf(part)),
    };
  }

  private async checkKind(path: string): Promise<void> {
    const found = isFeatureFile(path) && (await readFeatureRows(this.reader, path, { first: 0, count: 0 }));
    if (found && areAlike(found, this.kind)) return;
    throw new InputError(
      `${path} ${found ? `has ${describeFeatures(found)}` : "is not a file of features"}, and the model learnt from ${describeFeatures(this.kind)}. ` +
        "Give it an HDF5 file that the same encoder made.",
    );
  }

  private readerOf(part: Rows[]): () => Promise<Float32Array> {
    const { width } = this.kind;
    let kept: Float32Array | undefined;
    return async () => {
      if (kept) return kept;
      const values = new Float32Array(width * part.reduce((sum, { count }) => sum + count, 0));
      let at = 0;
      for (const { path, ...rows } of part) {
        values.set((await readFeatureRows(this.reader, path, rows)).values, at);
        at += rows.count * width;
      }
      if (this.bytesInMemory + values.byteLength > MEMORY_BUDGET) return values;
      this.bytesInMemory += values.byteLength;
      return (kept = values);
    };
  }
}

/** Deals the files' rows, one file after another, into full parts and a last one. */
function inParts(files: Omit<Rows, "first">[]): Rows[][] {
  const parts: Rows[][] = [];
  let dealt = 0;
  for (const { path, count: rows } of files) {
    for (let first = 0; first < rows;) {
      if (dealt % PART_ITEMS === 0) parts.push([]);
      const count = Math.min(rows - first, PART_ITEMS - (dealt % PART_ITEMS));
      parts.at(-1)!.push({ path, first, count });
      [first, dealt] = [first + count, dealt + count];
    }
  }
  return parts;
}
