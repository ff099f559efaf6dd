// The two formats of torch.save. Each has a pickle that describes the tensors, and their storages apart from it.
//   since PyTorch 1.6   a zip of NAME/data.pkl and NAME/data/KEY
//   before it           five pickles in a row, then each storage as a 64-bit count and its values
import { InputError } from "../../../errors.js";
import { isZipStart } from "../../../zip.js";
import { ELEMENT_TYPES } from "../element-types.js";
import { viewOf, type FileTensors, type OpenFile } from "../open-file.js";
import { findTensors } from "./containers.js";
import { damaged, overLimit } from "./faults.js";
import { MOST_PICKLE_BYTES, PickleCutShort, readPickle, type Pickle } from "./pickle.js";
import { storageOf, tensorOf } from "./tensors.js";
import { type Region, zipRegions } from "./zip.js";

/** The older format's first pickle is this number, in ten bytes. */
const MAGIC = [0x6c, 0xfc, 0x9c, 0x46, 0xf9, 0x20, 0x6a, 0xa8, 0x50, 0x19].join();
const COUNT_BYTES = 8;
/** Enough for the pickles of nearly any file. */
const FIRST_TRY_BYTES = 2 ** 20;

interface Contents {
  root: unknown;
  regions: (key: string) => Region | undefined;
}

export function isPyTorchFile(firstBytes: Uint8Array): boolean {
  // From protocol 4 on, nine bytes of framing come before the number.
  return isZipStart(firstBytes) || [4, 13].some((at) => firstBytes.subarray(at, at + 10).join() === MAGIC);
}

/** Reads only the description of the tensors. */
export async function listPyTorchFile(file: OpenFile, firstBytes: Uint8Array): Promise<FileTensors> {
  const { root, regions } = await (isZipStart(firstBytes) ? zipContents(file) : olderContents(file));
  const source = file.name;
  const calls = [...findTensors(root, source)];
  return new Map(calls.map(([name, call]) => [name, tensorOf(call, { name, source, regions })]));
}

async function zipContents(file: OpenFile): Promise<Contents> {
  const entries = await zipRegions(file);
  const folder = [...entries.keys()].find((name) => /^[^/]*\/data\.pkl$/.test(name))?.split("/")[0];
  if (folder === undefined)
    throw new InputError(`${file.name} is a zip file that torch.save did not write. Unpack it first.`);
  if (entries.has(`${folder}/constants.pkl`))
    throw new InputError(`${file.name} is TorchScript, which is a program. Use a file of weights.`);
  if (entries.get(`${folder}/byteorder`)?.size === "big".length)
    throw new InputError(`${file.name} is big-endian. Save it again on an x86 or Arm computer.`);
  const [{ value: root }] = await picklesIn(entries.get(`${folder}/data.pkl`)!, 1, file.name);
  return { root, regions: (key) => entries.get(`${folder}/data/${key}`) };
}

async function olderContents(file: OpenFile): Promise<Contents> {
  const pickles = await picklesIn(file, 5, file.name);
  const [{ value: root, references }, { value: keys, end }] = pickles.slice(3);
  if (!Array.isArray(keys)) throw damaged(file.name, "it has no list of its storages");
  const storages = new Map(references.map(storageOf).map((storage) => [storage?.key, storage]));

  const regions = new Map<unknown, Region>();
  let position = end;
  for (const key of keys as string[]) {
    const storage = storages.get(key);
    const type = storage && ELEMENT_TYPES.get(storage.type);
    if (!type) throw damaged(file.name, "it has a storage of no known type");
    const [first, size] = [position + COUNT_BYTES, storage.length * type.bytes];
    position = first + size;
    const read = async (start: number, end: number): Promise<Uint8Array> => {
      const count = viewOf(await file.read(first - COUNT_BYTES, first)).getBigUint64(0, true);
      if (Number(count) !== storage.length) throw damaged(file.name, "a storage is not where it should be");
      return file.read(first + start, first + end);
    };
    regions.set(key, { size, read });
  }
  if (position > file.size) throw damaged(file.name, `its last ${position - file.size} bytes are missing`);
  return { root, regions: (key) => regions.get(key) };
}

/** A pickle does not give its length, so a longer stretch is read if the first was too short. */
async function picklesIn(region: Region, count: number, source: string): Promise<Pickle[]> {
  for (const length of [FIRST_TRY_BYTES, MOST_PICKLE_BYTES]) {
    const bytes = await region.read(0, Math.min(length, region.size));
    try {
      const pickles: Pickle[] = [];
      while (pickles.length < count) pickles.push(readPickle(bytes, pickles.at(-1)?.end ?? 0, source));
      return pickles;
    } catch (error) {
      if (!(error instanceof PickleCutShort)) throw error;
      if (length >= region.size) throw damaged(source, "it ends inside its pickle");
    }
  }
  throw overLimit(source, `a pickle of more than ${MOST_PICKLE_BYTES / 2 ** 20} MiB`);
}
