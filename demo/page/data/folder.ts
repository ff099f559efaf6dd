import type { DataChoice } from "../../worker/jobs/requests.js";
import type { PickedFile } from "../../worker/picked-files.js";

/** What the user picked. Each file's path starts with the name. */
export interface Folder {
  name: string;
  files: PickedFile[];
}

/** Several things that were dropped together, such as a folder for each class, count as one folder. */
export function folderOf(files: PickedFile[]): Folder {
  const name = topOf(files[0].path);
  if (files.every(({ path }) => path.startsWith(`${name}/`))) return { name, files };
  const parent = files.length === 1 ? name.replace(/(?<=.)\.\w+$/, "") : "images";
  return { name: parent, files: files.map(({ path, blob }) => ({ path: `${parent}/${path}`, blob })) };
}

/** A run knows its folder by the name that it had then. */
export function renamed({ name: picked, files }: Folder, name: string): Folder {
  return { name, files: files.map(({ path, blob }) => ({ path: name + path.slice(picked.length), blob })) };
}

export function folderNameIn({ data }: DataChoice): string {
  return topOf(data[0]);
}

export function withinFolder(path: string): string {
  return path.slice(topOf(path).length + 1);
}

function topOf(path: string): string {
  return path.split("/")[0];
}
