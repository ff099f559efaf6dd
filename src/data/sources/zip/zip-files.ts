// Lets a path lead into a zip file as into a folder, as in `download.zip/benign/1.png`. Nothing is ever written.
import { InputError } from "../../../errors.js";
import type { Seekable, ZipEntry } from "../../../zip.js";
import { FileTree } from "../file-tree.js";
import type { Files } from "../files.js";
import { readDirectory } from "./directory.js";
import { unpack } from "./unpack.js";

const ZIP_IN_PATH = /\.zip(?=[\\/]|$)/gi;
const MOST_REMEMBERED = 16;

export interface OpenedFile extends Seekable {
  /** Changes when the file does. */
  version: number;
}

interface InZip {
  file: OpenedFile;
  tree: Promise<FileTree<ZipEntry>>;
  /** The rest of the path. */
  inner: string;
}

/** A folder still lists a zip file as a file, so one is entered only where a path names it. */
export function withZips(
  files: Omit<Files, "open">,
  open: (path: string) => Promise<OpenedFile | undefined>,
): Files {
  const directories = new Map<string, Pick<InZip, "file" | "tree">>();

  async function locate(path: string): Promise<InZip | undefined> {
    if (path.search(ZIP_IN_PATH) < 0) return undefined;
    const whole = files.resolve(path);
    for (const { index } of whole.matchAll(ZIP_IN_PATH)) {
      const zip = whole.slice(0, index + ".zip".length);
      const file = await open(zip);
      if (!file) continue;
      let known = directories.get(zip);
      if (!known || known.file.version !== file.version || known.file.size !== file.size) {
        if (directories.size >= MOST_REMEMBERED) directories.clear();
        const tree = readDirectory(zip, file).then(
          (entries) => new FileTree(entries.map((entry) => [entry.name, entry])),
        );
        // The fault is thrown to whoever looks inside.
        tree.catch(() => {});
        directories.set(zip, (known = { file, tree }));
      }
      return { ...known, inner: whole.slice(zip.length + 1).replaceAll("\\", "/") };
    }
    return undefined;
  }

  async function read(path: string, length?: number): Promise<Uint8Array<ArrayBuffer>> {
    const zip = await locate(path);
    if (!zip?.inner) return files.read(path, length);
    const entry = (await zip.tree).file(zip.inner);
    if (!entry) throw new InputError(`${path} does not exist. Check the path, extension included.`);
    return unpack(path, zip.file, entry, length);
  }

  return {
    resolve: files.resolve,
    async kind(path) {
      const zip = await locate(path);
      if (!zip) return files.kind(path);
      return zip.inner === "" ? "folder" : (await zip.tree).kind(zip.inner);
    },
    async list(folder) {
      const zip = await locate(folder);
      return zip ? (await zip.tree).list(zip.inner) : files.list(folder);
    },
    read,
    async open(path) {
      const file = await open(files.resolve(path));
      if (file) return file;
      // What is packed cannot be read in parts.
      const bytes = await read(path);
      return {
        size: bytes.length,
        slice: (start, length) => Promise.resolve(bytes.slice(start, start + length)),
      };
    },
  };
}
