// How a run reads its training images, for its model to remember.
import { groupBy } from "../collections.js";
import type { ImageSource, Sample } from "../data/dataset.js";
import type { ModelReading } from "../models/stored.js";
import type { Plan } from "./plan.js";

export function readingOf({ recipe: { modality }, splits: { train }, dataset }: Plan): ModelReading {
  const shown = (sample: Sample): ImageSource | undefined => sample.items?.[0] ?? sample[modality];
  const boxedShare = (samples: Sample[]): number =>
    samples.filter((sample) => shown(sample)?.box && !shown(sample)?.isTile).length / samples.length;
  const shares = [...groupBy(train, ({ label }) => label).values()].map(boxedShare);
  const bitDepth = train.map((sample) => shown(sample)?.bitDepth).find(Boolean);
  return {
    modality,
    ...(Math.max(...shares) > 0.5 && { boxes: Math.min(...shares) === 1 ? "all" : "some" }),
    ...(bitDepth && { bitDepth }),
    ...(!dataset.features && dataset.tiling),
  };
}
