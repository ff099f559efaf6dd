import { FileTree } from "../../src/data/sources/file-tree.js";
import type { FileKind, Files } from "../../src/data/sources/files.js";
import { type OpenedFile, withZips } from "../../src/data/sources/zip/zip-files.js";
import { InputError } from "../../src/errors.js";
import type { Seekable } from "../../src/zip.js";

/** A file that the user chose or dropped. Its path starts with the name of the folder that they chose. */
export interface PickedFile {
  path: string;
  blob: Blob;
}

export async function readPicked({ path, blob }: PickedFile): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = await blob.arrayBuffer().catch((cause: Error) => {
    throw new InputError(`${path} cannot be read (${cause.name}). If it has changed, choose it again.`);
  });
  return new Uint8Array(bytes);
}

/** Picked files, as the tree of folders that the library reads. */
export class PickedFiles implements Files {
  readonly resolve = resolved;
  private readonly files: Files;

  /** The `unlisted` paths are left out of their folders' lists, and can still be read. */
  constructor(
    picked: PickedFile[],
    private readonly unlisted = new Set<string>(),
  ) {
    const tree = new FileTree(picked.map(({ path, blob }) => [path, blob]));
    this.files = withZips(filesOf(tree), (path) => Promise.resolve(seekable(path, tree.file(path))));
  }

  kind(path: string): Promise<FileKind | undefined> {
    return this.files.kind(path);
  }

  async list(folder: string): Promise<{ name: string; kind: FileKind }[]> {
    const entries = await this.files.list(folder);
    return entries.filter(({ name }) => !this.unlisted.has(resolved(`${folder}/${name}`)));
  }

  read(path: string, length?: number): Promise<Uint8Array<ArrayBuffer>> {
    return this.files.read(path, length);
  }

  open(path: string): Promise<Seekable> {
    return this.files.open(path);
  }
}

function filesOf(tree: FileTree<Blob>): Omit<Files, "open"> {
  return {
    resolve: resolved,
    kind: (path) => Promise.resolve(tree.kind(resolved(path))),
    list: (folder) => Promise.resolve(tree.list(resolved(folder))),
    async read(path, length) {
      const blob = tree.file(resolved(path));
      if (blob) return readPicked({ path, blob: blob.slice(0, length) });
      throw new InputError(
        `${path} is not in the chosen folder. Check the path, which must be relative, or choose a folder that holds it.`,
      );
    },
  };
}

function seekable(path: string, blob?: Blob): OpenedFile | undefined {
  return (
    blob && {
      size: blob.size,
      version: 0,
      slice: (start, length) => readPicked({ path, blob: blob.slice(start, start + length) }),
    }
  );
}

/** With no `.`, `..` or doubled separators. What leads out of the tree keeps a mark that matches nothing. */
function resolved(path: string): string {
  const route = path.startsWith("/") ? [""] : [];
  for (const name of path.split("/")) {
    if (name === ".." && route.length > 0 && route.at(-1) !== "..") route.pop();
    else if (name !== "" && name !== ".") route.push(name);
  }
  return route.join("/");
}
