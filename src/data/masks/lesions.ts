// Gives a sample for each lesion in each image's masks.
import { distinct } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { counted, quoted, someOf } from "../../phrases.js";
import { boxText } from "../images/boxes.js";
import type { Prepared, PrepareAll } from "../images/prepare.js";
import { tidy } from "../labels.js";
import { splitPath, stemOf } from "../sources/files.js";
import { type Entry, type Listing, placeOf } from "../sources/listing.js";
import type { MaskFolder } from "./mask-folder.js";
import { SMALLEST_SIDE } from "./regions.js";

/** Replaces each entry with its lesions. They take their classes from `maskLabel`, or else from their image. */
export async function cutIntoLesions(
  listing: Listing,
  folder: MaskFolder,
  prepareAll: PrepareAll,
  maskLabel?: Record<string, string>,
): Promise<void> {
  const labels = maskLabel && labelsByColour(maskLabel);
  const masksOf = new Map(listing.entries.map((entry) => [entry, findMasks(entry, folder)]));
  const maskColours = [...(labels?.keys() ?? [])].filter((colour) => colour !== "#000000");
  const requests = distinct([...masksOf.values()].flat()).map((path) => ({
    path,
    cuts: [{}],
    maskColours,
    bitDepth: "auto" as const,
  }));
  const read = new Map<string, Prepared>();
  for await (const [{ path }, answer] of prepareAll(requests)) read.set(path, answer);

  const blank: string[] = [];
  listing.entries = listing.entries.flatMap((entry) => {
    const lesions = masksOf.get(entry)!.flatMap((mask) => lesionsIn(entry, mask, read.get(mask)!, labels));
    if (entry.problems.length > 0) return entry;
    if (lesions.length === 0) blank.push(entry.sample.image.path);
    return lesions;
  });
  listing.passedOver += blank.length;
  if (blank.length > 0)
    listing.warnings.push(
      `Passed over ${counted(blank.length, "image")} with no lesion in the mask: ${someOf(blank)}.`,
    );
  const speckled = [...read]
    .filter(([, answer]) => "mask" in answer && answer.mask?.specks)
    .map(([path]) => path);
  if (speckled.length > 0) {
    listing.warnings.push(
      `Ignored specks, thinner than ${SMALLEST_SIDE} pixels or under 0.01% of the picture, in ${counted(speckled.length, "mask")}: ${someOf(speckled)}.`,
    );
  }
  if (listing.entries.some(({ sample }) => sample.paired && !sample.paired.box))
    listing.warnings.push("The masks cut only the ordinary images, so the paired images are used whole.");
}

function labelsByColour(maskLabel: Record<string, string>): Map<string, string> {
  return new Map(
    Object.entries(maskLabel).map(([colour, label]) => {
      const [, digits] = /^#?([\da-f]{6}|[\da-f]{3})$/.exec(colour.trim().toLowerCase()) ?? [];
      if (digits) return [`#${digits.length === 3 ? digits.replace(/./g, "$&$&") : digits}`, tidy(label)];
      throw new InputError(
        `${option("maskLabel")} has the colour ${quoted(colour)}. Write it in hexadecimal, as #ff0000 for red.`,
      );
    }),
  );
}

function findMasks({ sample, problems }: Entry, folder: MaskFolder): string[] {
  if (problems.length > 0) return [];
  const masks = folder.masksOf(sample.image.path);
  const report = (problem: string): number => problems.push(`${placeOf(sample)}: ${problem}`);
  if (sample.image.box)
    report(`it has a box, and ${option("masks")} would give it another. Use one or the other.`);
  else if (masks.length === 0)
    report(`no mask below ${folder.path} has its name. Add one, or remove the image.`);
  else if (distinct(masks.map((mask) => stemOf(splitPath(mask)[1]))).length < masks.length)
    report(`its mask may be any of ${someOf(masks)}. Keep one, or narrow ${option("masks")}.`);
  return problems.length > 0 ? [] : masks;
}

function lesionsIn(
  { sample, problems }: Entry,
  path: string,
  answer: Prepared,
  labels?: Map<string, string>,
): Entry[] {
  if ("problem" in answer) {
    problems.push(`${placeOf(sample)}: its mask ${answer.problem}`);
    return [];
  }
  return answer.mask!.regions.flatMap(({ box, colour }) => {
    const label = labels ? labels.get(colour) : sample.label;
    if (label === undefined) {
      problems.push(
        `${path}: the region at ${boxText(box)} has the colour ${colour}, which has no class. ` +
          `Give it one with ${option("maskLabel", `${colour}=NAME`)}, or an empty one to leave it out.`,
      );
    }
    if (label === undefined || (labels && label === "")) return [];
    const paired = sample.paired && { paired: { ...sample.paired } };
    return {
      sample: { ...sample, ...paired, label, image: { ...sample.image, box } },
      problems: [],
      mask: { path, ...answer.size },
    };
  });
}
