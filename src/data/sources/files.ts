import { byCodePoint } from "../labels.js";

export type FileKind = "file" | "folder";

/** A disk, or the files given to a page. What cannot be read throws an InputError that starts with its path. */
export interface Files {
  /** Undefined when nothing is there. */
  kind(path: string): Promise<FileKind | undefined>;
  list(folder: string): Promise<{ name: string; kind: FileKind }[]>;
  read(path: string): Promise<Uint8Array<ArrayBuffer>>;
}

const SYSTEM_CLUTTER = /^(\..*|__MACOSX|Thumbs\.db|desktop\.ini)$/i;
const IMAGE_EXTENSION = /\.(png|jpe?g|jfif|bmp|tiff?|webp|gif)$/i;

export function hasImageExtension(name: string): boolean {
  return IMAGE_EXTENSION.test(name);
}

export function inFolder(folder: string, ...names: string[]): string {
  return folder + (folder === "" || /[\\/]$/.test(folder) ? "" : "/") + names.join("/");
}

/** A path's folder, with its closing separator, and its last name. */
export function splitPath(path: string): [folder: string, name: string] {
  const whole = path.replace(/[\\/]+$/, "");
  const cut = Math.max(whole.lastIndexOf("/"), whole.lastIndexOf("\\")) + 1;
  return [whole.slice(0, cut), whole.slice(cut)];
}

/** Every file below a folder, as the names that lead to it, in the same order on every system. */
export async function walk(files: Files, root: string): Promise<string[][]> {
  const found: string[][] = [];
  async function visit(route: string[]): Promise<void> {
    const entries = await files.list(inFolder(root, ...route));
    entries.sort((a, b) => byCodePoint(a.name.normalize(), b.name.normalize()));
    for (const { name, kind } of entries) {
      if (SYSTEM_CLUTTER.test(name)) continue;
      if (kind === "folder") await visit([...route, name]);
      else found.push([...route, name]);
    }
  }
  await visit([]);
  return found;
}
