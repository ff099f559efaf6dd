import { dirname, join, parse, relative, resolve, sep } from "node:path";
import type { Picture } from "../data/dataset.js";
import type { HeatMap } from "../evaluate/heat-maps.js";
import { decodeImage } from "./images/decode.js";
import { localFiles } from "./storage/local-files.js";

const MAP_FILE = /\.(attention|grad-cam(\.[\w-]+)?)\.png$/;
/** Leaves room for the rest of a map's name, within the 255 bytes that most disks allow. */
const LONGEST_STEM_BYTES = 190;

/** The whole image, to draw over. A data set keeps only its views. */
export async function readOriginal(path: string): Promise<Picture> {
  return decodeImage(await localFiles.read(path));
}

/** For each image, where its maps' names start: as below the images' common folder, and never twice. */
export function mapStems(images: string[], out: string): string[] {
  const paths = images.map((image) => resolve(image));
  const root = paths.reduce((folder, path) => {
    while (!isInside(folder, path) && folder !== dirname(folder)) folder = dirname(folder);
    return folder;
  }, dirname(paths[0]));
  // Some disks take names that differ only in case or in Unicode form for one.
  const keyOf = (stem: string): string => stem.normalize().toLowerCase();
  const taken = new Set<string>();
  return paths.map((path) => {
    const { dir, name } = parse(relative(root, path));
    const plain = join(out, dir, Buffer.from(name).toString("utf8", 0, LONGEST_STEM_BYTES));
    let stem = plain;
    for (let copy = 2; taken.has(keyOf(stem)); copy++) stem = `${plain}-${copy}`;
    taken.add(keyOf(stem));
    return stem;
  });
}

export function mapPath(stem: string, { method, backbone }: HeatMap): string {
  return [stem, method, ...(backbone ? [backbone] : []), "png"].join(".");
}

/** Whether a file is a map from an earlier time, as happens when `out` lies among the images. */
export function isMapIn(out: string, path: string): boolean {
  return MAP_FILE.test(path) && isInside(resolve(out), resolve(path));
}

function isInside(folder: string, path: string): boolean {
  return path.startsWith(join(folder, sep));
}
