// Gives a sample for each lesion in each image's masks.
import { distinct } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { counted, quoted, someOf } from "../../phrases.js";
import { asArgument } from "../arguments.js";
import { boxText } from "../images/boxes.js";
import type { Prepared, PrepareAll } from "../images/prepare.js";
import { tidy } from "../labels.js";
import { infers, type ListOptions, OWN_CLASS } from "../reading.js";
import { splitPath, stemOf } from "../sources/files.js";
import { type Entry, type Listing, placeOf } from "../sources/listing.js";
import type { MaskFolder } from "./mask-folder.js";
import { brightnessOf, SMALLEST_SIDE } from "./regions.js";

/** Masks that number their classes from 1 use no more than this, and mark pixels to ignore with 255. */
const HIGHEST_CLASS_NUMBER = 32;
const IGNORED = "#ffffff";

/** Replaces each entry with its lesions. They take their classes from `maskLabel`, or else from their image. */
export async function cutIntoLesions(
  listing: Listing,
  folder: MaskFolder,
  prepareAll: PrepareAll,
  options: ListOptions,
): Promise<void> {
  let labels = options.maskLabel && labelsByColour(options.maskLabel);
  const masksOf = new Map(listing.entries.map((entry) => [entry, findMasks(entry, folder)]));
  const paths = distinct([...masksOf.values()].flat());
  let read = await readMasks(paths, prepareAll, labels);
  if (!labels && infers(options)) {
    labels = labelsOfNumbers(read, listing);
    if (labels) read = await readMasks(paths, prepareAll, labels);
  }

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

async function readMasks(
  paths: string[],
  prepareAll: PrepareAll,
  labels?: Map<string, string>,
): Promise<Map<string, Prepared>> {
  const maskColours = [...(labels?.keys() ?? [])].filter((colour) => colour !== "#000000");
  const requests = paths.map((path) => ({ path, cuts: [{}], maskColours, bitDepth: "auto" as const }));
  const read = new Map<string, Prepared>();
  for await (const [{ path }, answer] of prepareAll(requests)) read.set(path, answer);
  return read;
}

/**
 * Taking the bright pixels would lose a dim patch. Where the dim ones are class numbers, they are all lesions and
 * 255 is ignored. Any other dim patch is a problem, since it may be the lesion or its surroundings.
 */
function labelsOfNumbers(read: Map<string, Prepared>, listing: Listing): Map<string, string> | undefined {
  const painted = [...read].map(([path, answer]) => ({
    path,
    colours: ("mask" in answer && answer.mask?.colours) || [],
  }));
  const losesPatch = (colours: string[]): boolean => {
    const levels = colours.map(brightnessOf);
    return Math.min(...levels) < Math.max(...levels) / 2;
  };
  const mixed = painted.find(({ colours }) => losesPatch(colours));
  if (!mixed) return undefined;
  const colours = distinct(painted.flatMap((mask) => mask.colours)).sort();
  const numbers = colours.filter((colour) => colour !== IGNORED);
  if (numbers.every((colour) => brightnessOf(colour) <= HIGHEST_CLASS_NUMBER)) {
    const ignored = colours.includes(IGNORED) ? ", and 255 marks pixels to ignore" : "";
    listing.readings.push(
      `Read the masks as numbered: the lesions are ${someOf(numbers.map(brightnessOf).map(String))}${ignored}. ${option("maskLabel")} changes that.`,
    );
    return new Map(colours.map((colour) => [colour, colour === IGNORED ? "" : OWN_CLASS]));
  }
  const only = (lesion: string): string =>
    mixed.colours
      .map((colour) => option("maskLabel", asArgument(`${colour}=${colour === lesion ? OWN_CLASS : ""}`)))
      .join(" ");
  listing.problems.push(
    `${mixed.path} has both dim and bright patches, and either may be the lesion. Give the same command again with one of:` +
      mixed.colours.map((colour) => `\n    ${only(colour)}  if it is ${colour}`).join(""),
  );
  return undefined;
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
  { sample, problems, patientFolder }: Entry,
  path: string,
  answer: Prepared,
  labels?: Map<string, string>,
): Entry[] {
  if ("problem" in answer) {
    problems.push(`${placeOf(sample)}: its mask ${answer.problem}`);
    return [];
  }
  return answer.mask!.regions.flatMap(({ box, colour }) => {
    const named = labels ? labels.get(colour) : OWN_CLASS;
    const label = named === OWN_CLASS ? sample.label : named;
    if (label === undefined) {
      problems.push(
        `${path}: the region at ${boxText(box)} has the colour ${colour}, which has no class. ` +
          `Give it one with ${option("maskLabel", `${colour}=NAME`)}, or an empty one to leave it out.`,
      );
    }
    if (label === undefined || named === "") return [];
    const paired = sample.paired && { paired: { ...sample.paired } };
    return {
      sample: { ...sample, ...paired, label, image: { ...sample.image, box } },
      problems: [],
      patientFolder,
      mask: { path, ...answer.size },
    };
  });
}
