import { groupBy } from "../../src/collections.js";
import { type FileKind, type Files, imagesIn } from "../../src/data/sources/files.js";
import { InputError } from "../../src/errors.js";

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
  private readonly blobs = new Map<string, Blob>();
  private readonly folders = new Map<string, Map<string, FileKind>>();

  constructor(files: PickedFile[]) {
    for (const { path, blob } of files) {
      this.blobs.set(path, blob);
      path.split("/").forEach((name, depth, route) => {
        const folder = route.slice(0, depth).join("/");
        const entries = this.folders.get(folder) ?? new Map<string, FileKind>();
        this.folders.set(folder, entries.set(name, depth < route.length - 1 ? "folder" : "file"));
      });
    }
  }

  readonly resolve = resolved;

  kind(path: string): Promise<FileKind | undefined> {
    const plain = resolved(path);
    return Promise.resolve(this.blobs.has(plain) ? "file" : this.folders.has(plain) ? "folder" : undefined);
  }

  list(folder: string): Promise<{ name: string; kind: FileKind }[]> {
    const entries = this.folders.get(resolved(folder)) ?? [];
    return Promise.resolve(Array.from(entries, ([name, kind]) => ({ name, kind })));
  }

  async read(path: string, length?: number): Promise<Uint8Array<ArrayBuffer>> {
    const blob = this.blobs.get(resolved(path));
    if (blob) return readPicked({ path, blob: blob.slice(0, length) });
    throw new InputError(
      `${path} is not in the chosen folder. Check the path, which must be relative, or choose a folder that holds it.`,
    );
  }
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

/** The files that were given one by one, and the images in the given folders, in the command line's order. */
export async function imagesAmong(picked: PickedFile[]): Promise<PickedFile[]> {
  const images: PickedFile[][] = [];
  for (const [top, members] of groupBy(picked, ({ path }) => path.split("/")[0])) {
    // Loose files from several folders may share a name.
    if (members[0].path === top) images.push(members);
    else {
      const byPath = new Map(members.map((file) => [file.path, file]));
      images.push((await imagesIn(new PickedFiles(members), top)).map((path) => byPath.get(path)!));
    }
  }
  return images.flat();
}
