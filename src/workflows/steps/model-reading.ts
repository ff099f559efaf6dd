// Reading new images as a model's training images were read, so that no option has to be repeated.
import { z } from "zod";
import type { Modality, Sample } from "../../data/dataset.js";
import type { Reading } from "../../data/reading.js";
import { isSheet } from "../../data/sources/files.js";
import { InputError, option } from "../../errors.js";
import { definitionOf } from "../../models/families.js";
import type { ModelReading, StoredModel } from "../../models/stored.js";
import { listed, someOf } from "../../phrases.js";
import type { Job } from "./job.js";

export const modelReadingOptions = {
  modality: z.enum(["image", "paired"]).optional().meta({
    section: "Reading data",
    value: "column",
    help: "which image of each pair to use; by default, the one that the model learnt from",
  }),
  cropped: z.boolean().optional().meta({
    section: "Reading data",
    help: "the images are already cut to their subject, as a model that learnt from boxes needs",
  }),
};

type Given = z.output<z.ZodObject<typeof modelReadingOptions>> &
  Pick<Reading, "bitDepth" | "frameRate" | "microns" | "tileSize">;

/** The options, with the model's own settings wherever the user gave none. `paths` name the data. */
export async function readingFor<Options extends Given>(
  job: Job,
  { reading, architecture }: Pick<StoredModel, "reading" | "architecture">,
  options: Options,
  paths: string[],
): Promise<Options & { modality: Modality } & Pick<Reading, "learnt">> {
  const takesPaired =
    !options.modality && reading?.modality === "paired" && !(await areImageFiles(job, paths));
  const [bitDepth, frameRate] = [
    options.bitDepth === undefined ? reading?.bitDepth : undefined,
    options.frameRate === undefined ? reading?.frameRate : undefined,
  ];
  // A model of features has no input size, and refuses a slide for being one, whatever its scale.
  const inputSize = definitionOf(architecture).given ? undefined : architecture.imageSize;
  const taken = listed([
    takesPaired && option("modality", "paired"),
    // The full range needs no word, and most data has no 16-bit file at all.
    bitDepth !== undefined && bitDepth !== 16 && option("bitDepth", bitDepth),
    frameRate !== undefined && option("frameRate", frameRate),
  ]);
  if (taken) job.status(`Reading the images as the model's own were read, with ${taken}.`);
  return {
    ...options,
    modality: options.modality ?? (takesPaired ? "paired" : "image"),
    ...(bitDepth && { bitDepth }),
    ...(frameRate && { frameRate }),
    learnt: { ...reading?.described, ...(reading?.fillsDepth && { bitDepth }) },
    microns: options.microns ?? reading?.microns,
    tileSize: options.tileSize ?? reading?.tileSize ?? inputSize,
  };
}

/** A file that is named outright is the image that the user means, whichever of a pair it is. */
async function areImageFiles({ platform }: Job, paths: string[]): Promise<boolean> {
  const kinds = await Promise.all(paths.map((path) => platform.files.kind(path)));
  return !kinds.includes("folder") && !paths.some(isSheet);
}

/** A model that learnt from crops answers whole frames with as much confidence, and is often wrong. */
export function refuseWholeFrames(
  reading: ModelReading | undefined,
  samples: Sample[],
  { modality, cropped }: { modality: Modality; cropped?: boolean },
): void {
  if (!reading?.boxes || cropped) return;
  const whole = samples.filter((sample) => sample[modality] && !sample[modality].box);
  if (whole.length === 0 || (reading.boxes === "some" && whole.length < samples.length)) return;
  const which = whole.length < samples.length ? `: ${someOf(whole.map(({ origin }) => origin))}` : "";
  throw new InputError(
    `The model learnt from images cut to a box round their subject, and these have no box${which}. Its answers for whole frames would mean little. ` +
      `Give a sheet with a "box" column of x,y,w,h, or the lesions' masks with ${option("masks")}. ` +
      `If the images are already cut that closely, say so with ${option("cropped")}.`,
    { option: "cropped" },
  );
}
