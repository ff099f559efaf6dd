// The one rule for writing. A job replaces only an earlier output of the same kind, and deletes only such a file.
// `force` lets it replace any other file, except one that the job reads.
import { z } from "zod";
import { InputError, option } from "../../errors.js";
import type { FileFacts, Platform } from "../platform.js";
import { ExistingFile } from "./existing-file.js";
import { Inputs, type NamedInputs } from "./inputs.js";

export const outputOptions = {
  force: z.boolean().default(false).meta({
    section: "Results",
    help: "replace files that this command did not write, but never one that it reads",
  }),
};

export interface OutputKind {
  /** Ends the words "is not …". */
  title: string;
  /** Whether a file is one of these, as lumengrad left it. */
  recognises(file: ExistingFile): boolean | Promise<boolean>;
}

export interface Output {
  path: string;
  kind: OutputKind;
  /** The option that chose the path. */
  option: string;
  /** Whether it may be a pipe or a device. */
  streams?: boolean;
}

/** The files that one job writes. */
export class Outputs {
  /** Give the job this one. It notes what is read, and checks every claim again before any images are. */
  readonly platform: Platform;
  readonly inputs: Inputs;
  private readonly force: boolean;
  private readonly claims: Output[] = [];
  /** The version of the file that each output was last recognised in. */
  private readonly recognised = new Map<string, { kind: OutputKind; version: string }>();

  constructor(
    private readonly unwatched: Platform,
    { force = false, ...named }: NamedInputs & { force?: boolean } = {},
  ) {
    this.force = force;
    this.inputs = new Inputs(unwatched, named);
    this.platform = this.inputs.watch(() => this.checkClaims());
  }

  /** Call it before the work begins. It refuses what `write` would. */
  async claim(outputs: (Output | false)[]): Promise<void> {
    for (const output of outputs) if (output) this.claims.push(output);
    await this.checkClaims();
  }

  /** Refuses a claimed file that has since been read, or changed. */
  async checkClaims(): Promise<void> {
    for (const output of this.claims) await this.check(output);
  }

  /** A link stays, and the file that it leads to is written. */
  async write(output: Output, content: Uint8Array | string): Promise<void> {
    const found = await this.check(output);
    await this.unwatched.storage.write(found?.linksTo ?? output.path, content);
  }

  /** Any other file stays, even with `force`. */
  async removeEarlier(output: Output): Promise<void> {
    if (!(await this.isEarlier(output)) || (await this.inputs.include(this.factsOf(output)!))) return;
    await this.unwatched.storage.remove(output.path);
  }

  /** Whether an output of this kind is there already. */
  async isEarlier(output: Output): Promise<boolean> {
    const { path, kind } = output;
    const found = this.factsOf(output);
    if (found?.type !== "file") return false;
    const last = this.recognised.get(path);
    if (last?.kind === kind && last.version === found.version) return true;
    const file = await ExistingFile.open(this.unwatched, path, found.size);
    if (!file || !(await kind.recognises(file))) return false;
    this.recognised.set(path, { kind, version: found.version });
    return true;
  }

  private factsOf({ path }: Output): FileFacts | undefined {
    return this.unwatched.storage.describe?.(path);
  }

  private async check(output: Output): Promise<FileFacts | undefined> {
    const found = this.factsOf(output);
    if (!found || (found.type === "device" && output.streams)) return found;
    const refusal = (cause: string, remedy: string = ""): InputError =>
      new InputError(`${output.path} ${cause}. Choose another ${option(output.option)}${remedy}.`);
    if (found.type === "folder" || found.type === "device") throw refusal(`is a ${found.type}, not a file`);
    if (await this.inputs.include(found))
      throw refusal("is part of the data or the model, and is never replaced");
    if (this.force || (found.type === "file" && found.size === 0) || (await this.isEarlier(output)))
      return found;
    throw refusal(
      `is not ${output.kind.title} as lumengrad wrote it, and would be lost`,
      `, move the file, or replace it with ${option("force", true)}`,
    );
  }
}
