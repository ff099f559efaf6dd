// The page's example: generated pairs, as a folder that a user might have picked.
import { PNG } from "pngjs";
import type { Picture } from "../../../src/data/dataset.js";
import { syntheticPair } from "../../../src/data/synthetic.js";
import type { PickedFile } from "../picked-files.js";
import type { DataChoice } from "./requests.js";

const SIDE = 96;
const SHEETS = [
  { name: "train", seed: 0, count: 128, group: "synthetic" },
  { name: "test", seed: 1, count: 32, group: "unseen" },
];

export interface SyntheticFolder {
  files: PickedFile[];
  source: DataChoice;
  test: DataChoice;
}

let made: SyntheticFolder | undefined;

export function syntheticFolder(): SyntheticFolder {
  return (made ??= {
    files: SHEETS.flatMap(filesOf).map(({ path, blob }) => ({ path: `synthetic/${path}`, blob })),
    source: { data: ["synthetic/train.csv"] },
    test: { data: ["synthetic/test.csv"] },
  });
}

function filesOf({ name, seed, count, group }: (typeof SHEETS)[number]): PickedFile[] {
  const [files, rows]: [PickedFile[], string[]] = [[], ["image,paired,label,group"]];
  for (let index = 0; index < count; index++) {
    const { image, paired, label } = syntheticPair(index, seed, SIDE);
    const id = `${group}-${index}`;
    files.push(
      { path: `image/${id}.png`, blob: pngOf(image) },
      { path: `paired/${id}.png`, blob: pngOf(paired) },
    );
    rows.push(`image/${id}.png,paired/${id}.png,${label},${id}`);
  }
  return [...files, { path: `${name}.csv`, blob: new Blob([rows.join("\n")]) }];
}

/** Not by a canvas, whose bytes may change with the browser: a run knows its images by their bytes. */
function pngOf({ width, height, pixels }: Picture): Blob {
  const image = { width, height, data: Buffer.from(pixels) } as PNG;
  return new Blob([PNG.sync.write(image, { colorType: 2, filterType: 0, deflateLevel: 1 }) as BlobPart]);
}
