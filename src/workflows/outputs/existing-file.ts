// A file that stands in an output's place, read far enough to tell what it is.
import { parse } from "csv-parse/browser/esm/sync";
import type { Picture } from "../../data/dataset.js";
import type { Platform } from "../platform.js";

/** It may be a video of any length. This much holds the scores of a thousand classes. */
const MOST_BYTES = 32 * 2 ** 20;

export interface Cell {
  text: string;
  quoted: boolean;
}

export class ExistingFile {
  private constructor(
    private readonly platform: Platform,
    readonly path: string,
    readonly start: Uint8Array,
  ) {}

  /** Nothing if it cannot be read. */
  static async open(platform: Platform, path: string, size: number): Promise<ExistingFile | undefined> {
    const start = await platform.files.read(path, Math.min(size, MOST_BYTES)).catch(() => undefined);
    return start && new ExistingFile(platform, path, start);
  }

  /** With any byte order mark. */
  text(): string {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(this.start);
  }

  json(): unknown {
    try {
      return JSON.parse(this.text());
    } catch {
      return undefined;
    }
  }

  /**
   * The rows of a CSV file, or none if they differ in length. A last line with no end is left out, as a full disk
   * leaves one. Lines that a spreadsheet has ended with a carriage return keep it, and so match nothing of ours.
   */
  rows(): Cell[][] {
    const text = this.text();
    const cast = (text: string, { quoting }: { quoting: boolean }): Cell => ({ text, quoted: quoting });
    try {
      const lines = text.slice(0, text.lastIndexOf("\n") + 1);
      return parse(lines, { record_delimiter: "\n", cast }) as unknown as Cell[][];
    } catch {
      return [];
    }
  }

  async picture(): Promise<Picture | undefined> {
    for await (const [, answer] of this.platform.prepareAll([{ path: this.path, cuts: [{}] }]))
      if ("pictures" in answer) return answer.pictures[0];
    return undefined;
  }
}
