import { syntheticPair } from "../../../src/data/synthetic.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { canvasOf } from "../dom.js";

const SIDE = 160;
/** Training draws its pairs from seed 0. */
const UNSEEN_SEED = 1;

/** Their names give their classes. */
export function unseenSyntheticImages(): Promise<PickedFile[]> {
  const fileOf = async (_: unknown, index: number): Promise<PickedFile> => {
    const { image, label } = syntheticPair(index, UNSEEN_SEED, SIDE);
    const blob = await new Promise<Blob | null>((resolve) => canvasOf(image, label).toBlob(resolve));
    return { path: `unseen-${label}-${index + 1}.png`, blob: blob! };
  };
  return Promise.all(Array.from({ length: 6 }, fileOf));
}
