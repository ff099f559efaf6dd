import type { HeatMap } from "../../evaluate/heat-maps.js";
import type { Paths } from "../platform.js";

const MAP_FILE = /\.(attention|grad-cam(\.[\w-]+)?)\.png$/;
/** Leaves room for the rest of a map's name, within the 255 bytes that most disks allow. */
const LONGEST_STEM_BYTES = 190;

/** For each image, where its maps' names start: as below the images' common folder, and never twice. */
export function mapStems(paths: Paths, images: string[], out: string): string[] {
  const { dirname, join, parse, relative, resolve } = paths;
  const files = images.map((image) => resolve(image));
  const root = files.reduce((folder, path) => {
    while (!isInside(paths, folder, path) && folder !== dirname(folder)) folder = dirname(folder);
    return folder;
  }, dirname(files[0]));
  // Some disks take names that differ only in case or in Unicode form for one.
  const keyOf = (stem: string): string => stem.normalize().toLowerCase();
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

/** Whether a file is a map from an earlier time, as happens when `out` lies among the images. */
export function isMapIn(paths: Paths, out: string, path: string): boolean {
  return MAP_FILE.test(path) && isInside(paths, paths.resolve(out), paths.resolve(path));
}

function isInside({ join, sep }: Paths, folder: string, path: string): boolean {
  return path.startsWith(join(folder, sep));
}
