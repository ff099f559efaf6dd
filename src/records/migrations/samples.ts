// How format 1 knew its data, having no sample table. Commit 74e4d13 kept one fingerprint of all the samples in their
// order, and commit 0408ddb added a hash of each.
import { z } from "zod";
import type { ImageSource, Modality, Sample } from "../../data/dataset.js";
import { boxText } from "../../data/images/boxes.js";
import { digestOf } from "../../data/images/prepare.js";
import { shortHash } from "../../evaluate/leaks.js";
import { sourceSchema, type DataSource } from "../source.js";

export const releasedWhereabouts = {
  source: sourceSchema.extend({ stillsOnly: z.boolean().optional() }).default({ paths: [] }),
  /** Only commit 0408ddb recorded it. */
  home: z.string().optional(),
};

/** Neither release inferred anything, and the first read only still images. */
export function verbatimSource({
  source: { stillsOnly, ...source },
  home,
}: z.infer<z.ZodObject<typeof releasedWhereabouts>>): DataSource {
  return { ...source, verbatim: stillsOnly || home === undefined ? "stills" : "all" };
}

/** The samples as they were read when only these images were needed. */
export function asRead(samples: Sample[], modalities: Modality[]): Sample[] {
  return modalities.includes("paired")
    ? samples
    : samples.map((sample) => ({ ...sample, paired: undefined }));
}

export function fingerprintOf(samples: Sample[]): Promise<string> {
  const contentOf = (source?: ImageSource): unknown => source && [source.digest, boxText(source.box)];
  return digestOfJson(
    samples.map(({ image, paired, label, group, split }) => [
      contentOf(image),
      contentOf(paired),
      label,
      group,
      split,
    ]),
  );
}

export function hashesOf(samples: Sample[]): Promise<string[]> {
  const contentOf = (source?: ImageSource): unknown =>
    source && [source.digest, source.frame, boxText(source.box)];
  return Promise.all(
    samples.map(({ image, paired, label, group }) =>
      shortHash(JSON.stringify([contentOf(image), contentOf(paired), label, group])),
    ),
  );
}

export function digestOfSplits(samples: Sample[]): Promise<string> {
  const placesIn = (part: string): number[] => samples.flatMap(({ split }, at) => (split === part ? at : []));
  return digestOfJson(["train", "validation", "test"].map(placesIn));
}

function digestOfJson(value: unknown): Promise<string> {
  return digestOf(new TextEncoder().encode(JSON.stringify(value)));
}
