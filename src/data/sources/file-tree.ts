import type { FileKind } from "./files.js";

/** Files that are known by their paths, with the folders that those imply. The top folder is "". */
export class FileTree<File> {
  private readonly files = new Map<string, File>();
  private readonly folders = new Map([["", new Map<string, FileKind>()]]);

  constructor(files: Iterable<[path: string, file: File]>) {
    for (const [path, file] of files) {
      this.files.set(path, file);
      path.split("/").forEach((name, depth, route) => {
        const folder = route.slice(0, depth).join("/");
        const entries = this.folders.get(folder) ?? new Map<string, FileKind>();
        this.folders.set(folder, entries.set(name, depth < route.length - 1 ? "folder" : "file"));
      });
    }
  }

  file(path: string): File | undefined {
    return this.files.get(path);
  }

  kind(path: string): FileKind | undefined {
    return this.files.has(path) ? "file" : this.folders.has(path) ? "folder" : undefined;
  }

  list(folder: string): { name: string; kind: FileKind }[] {
    return Array.from(this.folders.get(folder) ?? [], ([name, kind]) => ({ name, kind }));
  }
}
