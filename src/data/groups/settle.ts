// The steps of grouping that need the images to have been read.
import type { Sample } from "../dataset.js";
import type { Use } from "../duplicates.js";
import { boxText } from "../images/boxes.js";
import type { ImageCache } from "../images/image-cache.js";
import { byCodePoint } from "../labels.js";
import { findsPatients, type ListOptions } from "../reading.js";
import { type Entry, type Listing, loneGroup } from "../sources/listing.js";
import { idsThatMayBeOne, unifySpellings } from "../sources/sources.js";
import { independentGroup } from "./grouping.js";
import { findSameViews } from "./look-alikes.js";
import { hasNoNamedGroup, inferPatients } from "./patients.js";

/** Gives each sample that has no group its patient, or else its file. Returns the samples that their names link. */
export function fillInGroups(
  entries: Entry[],
  listing: Listing,
  images: ImageCache,
  options: ListOptions,
): Sample[][] {
  const unnamed = entries.filter((entry) => hasNoNamedGroup(entry) && entry.problems.length === 0);
  const { readings, relatives } = inferPatients(
    findsPatients(options) && !options.unlabelled ? unnamed : [],
    {
      dicomIdsOf: (sample) => images.factsOf(sample.image)?.dicomIds,
    },
  );
  listing.readings.push(...readings);
  // One DATA argument may name the patients that were inferred for another.
  listing.warnings.push(
    ...unifySpellings(
      entries.map(({ sample }) => sample),
      "group",
    ),
    ...idsThatMayBeOne(
      unnamed.map(({ sample }) => sample),
      "group",
    ).filter((warning) => !listing.warnings.includes(warning)),
  );
  for (const { sample } of entries) {
    const digest = sample.image.digest ?? sample.paired?.digest;
    if (digest) sample.group ||= options.independent ? independentGroup(digest) : loneGroup(digest);
  }
  return relatives;
}

/** The near-duplicates that join their groups. Each pair is in the order of the data. */
export function sameViewsAmong(uses: Use[], images: ImageCache): Use[][] {
  const signed = uses.flatMap(({ entry: { sample }, source }, at) => {
    const signature = images.factsOf(source)?.signature;
    const content = `${source.digest} ${source.frame} ${boxText(source.box)} ${sample.group}`;
    return signature ? { at, content, signature, group: sample.group, label: sample.label } : [];
  });
  // The search is not exhaustive, so it is run in an order that sorting a sheet or renaming a file cannot change.
  return findSameViews(signed.sort((a, b) => byCodePoint(a.content, b.content)))
    .map(([a, b]) => [Math.min(a.at, b.at), Math.max(a.at, b.at)])
    .sort((a, b) => a[1] - b[1] || a[0] - b[0])
    .map((pair) => pair.map((at) => uses[at]))
    .filter(([a, b]) => a.source.digest !== b.source.digest);
}
