import type { Dataset, Modality, Picture, Sample } from "../../src/data/dataset.js";
import type { PictureCache, Platform } from "../../src/data/images/image-cache.js";
import { inspect, type InspectOptions, refuseIfAny } from "../../src/data/inspect.js";
import { classesOf } from "../../src/data/labels.js";
import { prepareImage } from "../../src/data/images/prepare.js";
import { syntheticPair } from "../../src/data/synthetic.js";
import { viewOf } from "../../src/data/images/views.js";
import { decodeImage } from "../images/decode.js";
import { type PickedFile, PickedFiles } from "./picked-files.js";

const MEMORY_BUDGET = 512 * 2 ** 20;
const FILES_AT_ONCE = 4;
const SYNTHETIC_SIDE = 96;

/** `path` is the folder itself, or a manifest in it. Throws an InputError that lists every problem. */
export async function openDataset(
  picked: PickedFile[],
  path: string,
  options: InspectOptions,
): Promise<Dataset> {
  const files = new PickedFiles(picked);
  const prepareAll: Platform["prepareAll"] = async (requests, receive) => {
    const waiting = requests.values();
    const work = async (): Promise<void> => {
      for (const request of waiting) receive(request, await prepareImage(request, files, decodeImage));
    };
    await Promise.all(Array.from({ length: FILES_AT_ONCE }, work));
  };
  const { dataset, problems } = await inspect({ files, prepareAll, cache: spillingCache() }, [path], options);
  refuseIfAny(problems);
  return dataset;
}

/** Past its budget it keeps blobs, which a browser moves to disk when it must. */
function spillingCache(): PictureCache {
  let held = 0;
  return {
    keep(picture) {
      held += picture.pixels.length;
      return held <= MEMORY_BUDGET ? () => picture : spilled(picture);
    },
    close() {},
  };
}

function spilled({ width, height, pixels }: Picture): () => Promise<Picture> {
  const blob = new Blob([pixels as BufferSource]);
  return async () => ({ width, height, pixels: new Uint8Array(await blob.arrayBuffer()) });
}

export function syntheticDataset(count: number, { framing }: Pick<InspectOptions, "framing">): Dataset {
  const pairs = new Map<Sample, Record<Modality, Picture>>();
  for (let index = 0; index < count; index++) {
    const { label, ...pair } = syntheticPair(index, 0, SYNTHETIC_SIDE);
    const name = `synthetic-${index}`;
    pairs.set({ image: { path: name }, paired: { path: name }, label, group: name, origin: name }, pair);
  }
  const samples = [...pairs.keys()];
  return {
    samples,
    classes: classesOf(samples),
    warnings: ["These pairs are synthetic. They show that training works, and nothing about medicine."],
    fingerprint: `synthetic ${count}`,
    largestPicture: Math.max(SYNTHETIC_SIDE, framing.imageSize) ** 2,
    picture: (sample, modality, view) => Promise.resolve(viewOf(pairs.get(sample)![modality], view, framing)),
    close: () => Promise.resolve(),
  };
}
