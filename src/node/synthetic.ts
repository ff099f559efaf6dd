import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { syntheticPair } from "../data/synthetic.js";
import { writePng } from "./images/png.js";

/** Writes generated pairs as PNG files with their manifest, and returns the manifest's path. */
export async function writeSyntheticData(
  folder: string,
  { count, seed, size = 64 }: { count: number; seed: number; size?: number },
): Promise<string> {
  const rows = [["image", "paired", "label", "group"]];
  for (let index = 0; index < count; index++) {
    const { image, paired, label } = syntheticPair(index, seed, size);
    const name = `synthetic-${seed}-${String(index).padStart(4, "0")}`;
    const [imagePath, pairedPath] = [`image/${name}.png`, `paired/${name}.png`];
    await Promise.all([writePng(join(folder, imagePath), image), writePng(join(folder, pairedPath), paired)]);
    rows.push([imagePath, pairedPath, label, name]);
  }
  const manifest = join(folder, "synthetic.csv");
  await writeFile(manifest, stringify(rows));
  return manifest;
}
