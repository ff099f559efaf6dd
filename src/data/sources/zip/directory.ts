// The files of a zip archive that a user gave as data.
import { InputError } from "../../../errors.js";
import { quoted } from "../../../phrases.js";
import { listZip, type Seekable, type ZipEntry } from "../../../zip.js";

const GIB = 2 ** 30;
/** Images hardly shrink, so an archive that unpacks to far more than its size is damaged or built to exhaust memory. */
const MOST_GROWTH = 100;
const ALWAYS_ALLOWED = GIB / 4;
const MOST_ENTRIES = 2 ** 21;

/** Their names have forward slashes, and never lead out of the archive. */
export async function readDirectory(path: string, file: Seekable): Promise<ZipEntry[]> {
  const listed = await listZip(file, MOST_ENTRIES);
  if (!listed) {
    throw new InputError(
      `${path} is cut short, damaged, one of several parts or not a zip file. Download it again.`,
    );
  }
  if (listed.length > MOST_ENTRIES) {
    throw new InputError(
      `${path} lists more than the limit of ${MOST_ENTRIES.toLocaleString("en")} files. Unpack the part that you need.`,
    );
  }
  const entries = listed
    .map((entry) => ({ ...entry, name: plainName(entry.name) }))
    .filter(({ name }) => name !== "" && !name.endsWith("/"));
  checkEntries(path, entries, file.size);
  return entries;
}

/** With forward slashes, none doubled, and no `./`. */
function plainName(name: string): string {
  return name.replaceAll("\\", "/").replace(/(?<=^|\/)\.\/|(?<=\/)\//g, "");
}

function checkEntries(path: string, entries: ZipEntry[], packed: number): void {
  const unpacked = entries.reduce((sum, { size }) => sum + size, 0);
  if (unpacked > Math.max(ALWAYS_ALLOWED, MOST_GROWTH * packed)) {
    throw new InputError(
      `${path} would unpack to ${(unpacked / GIB).toFixed(1)} GiB, over the limit of ${MOST_GROWTH} times its size. If you trust it, unpack it and give its folder.`,
    );
  }
  const names = new Set<string>();
  for (const { name, isEncrypted, offset, packedSize } of entries) {
    if (/^\/|^[a-z]:|(^|\/)\.\.(\/|$)/i.test(name))
      throw new InputError(
        `${path} has the entry ${quoted(name)}, which leads outside it. Get a sound copy.`,
      );
    if (isEncrypted) throw new InputError(`${path} has a password. Unpack it, and give its folder.`);
    if (offset + packedSize > packed)
      throw new InputError(`${path} is cut short or damaged. Download it again.`);
    if (names.has(name))
      throw new InputError(`${path} has two files named ${quoted(name)}. Unpack it, and keep one.`);
    names.add(name);
  }
}
