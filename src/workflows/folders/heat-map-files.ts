import { distinct } from "../../collections.js";
import type { ImageSource } from "../../data/dataset.js";
import { MAP_FILE } from "../../data/sources/files.js";
import type { HeatMap } from "../../evaluate/heat-maps.js";
import type { Paths, Platform } from "../platform.js";

/** Leaves room for the rest of a map's name, within the 255 bytes that most disks allow. */
const LONGEST_STEM_BYTES = 190;

/** For each image, where its maps' names start: as below the images' common folder, and never twice. */
export function mapStems(paths: Paths, images: ImageSource[], out: string): string[] {
  const { dirname, join, parse, relative, resolve } = paths;
  const files = images.map(({ path, frame, box, isTile }) => {
    const part = isTile && box ? `-tile-${box.x}-${box.y}` : frame ? `-frame-${frame}` : "";
    return resolve(path.replace(/(\.\w+)?$/, `${part}$1`));
  });
  const root = files.reduce((folder, path) => {
    while (!isInside(paths, folder, path) && folder !== dirname(folder)) folder = dirname(folder);
    return folder;
  }, dirname(files[0]));
  const taken = new Set<string>();
  return files.map((path) => {
    const { dir, name } = parse(relative(root, path));
    const plain = join(
      out,
      dir,
      name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(LONGEST_STEM_BYTES)).read),
    );
    let stem = plain;
    for (let copy = 2; taken.has(keyOf(stem)); copy++) stem = `${plain}-${copy}`;
    taken.add(keyOf(stem));
    return stem;
  });
}

export function mapPath(stem: string, { method, backbone }: HeatMap): string {
  return [stem, method, ...(backbone ? [backbone] : []), "png"].join(".");
}

/** The files that already have the name of one of these stems' maps. */
export async function mapsAt({ storage, paths }: Platform, stems: string[]): Promise<string[]> {
  const keys = new Set(stems.map(keyOf));
  const found: string[][] = [];
  for (const folder of distinct(stems.map((stem) => paths.dirname(stem))))
    found.push((await storage.list(folder)).map((name) => paths.join(folder, name)));
  return found.flat().filter((path) => MAP_FILE.test(path) && keys.has(keyOf(path.replace(MAP_FILE, ""))));
}

/** Some disks take names that differ only in case or in Unicode form for one. */
function keyOf(stem: string): string {
  return stem.normalize().toLowerCase();
}

/** Whether a file lies in `out` and is named as a map is. */
export function isMapIn(paths: Paths, out: string, path: string): boolean {
  return MAP_FILE.test(path) && isInside(paths, paths.resolve(out), paths.resolve(path));
}

function isInside({ join, sep }: Paths, folder: string, path: string): boolean {
  return path.startsWith(join(folder, sep));
}
