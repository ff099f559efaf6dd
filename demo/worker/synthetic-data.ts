import type { Dataset, Modality, Picture, Sample } from "../../src/data/dataset.js";
import { viewOf } from "../../src/data/images/views.js";
import { classesOf } from "../../src/data/labels.js";
import { syntheticPair } from "../../src/data/synthetic.js";
import type { DataNeeds } from "../../src/workflows/steps/data.js";
import { prepareAllOf } from "../images/prepare.js";
import { PickedFiles } from "./picked-files.js";

const SYNTHETIC_SIDE = 96;

export function syntheticDataset(
  count: number,
  { preprocessing }: Pick<DataNeeds, "preprocessing">,
): Dataset {
  const pairs = new Map<Sample, Record<Modality, Picture>>();
  for (let index = 0; index < count; index++) {
    const { label, ...pair } = syntheticPair(index, 0, SYNTHETIC_SIDE);
    const name = `synthetic-${index}`;
    pairs.set({ image: { path: name }, paired: { path: name }, label, group: name, origin: name }, pair);
  }
  const samples = [...pairs.keys()];
  const files = new PickedFiles([]);
  return {
    samples,
    classes: classesOf(samples),
    warnings: ["These pairs are synthetic. They show that training works, and nothing about medicine."],
    reader: { files, prepareAll: prepareAllOf(files) },
    largestPicture: Math.max(SYNTHETIC_SIDE, preprocessing.imageSize) ** 2,
    picture: (sample, modality, view) =>
      Promise.resolve(viewOf(pairs.get(sample)![modality], view, preprocessing)),
    close: () => Promise.resolve(),
  };
}
