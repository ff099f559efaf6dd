// Lists a zip file from the directory at its end (PKWARE's APPNOTE, section 4.3), without reading its contents.
// fflate's own reader needs the whole archive in memory, and a download may be tens of gigabytes.
import { InputError } from "../../../errors.js";
import { quoted } from "../../../phrases.js";

/** A file that can be read a part at a time. */
export interface Seekable {
  size: number;
  /** Changes when the file does. */
  version: number;
  slice(start: number, length: number): Promise<Uint8Array<ArrayBuffer>>;
}

export interface ZipEntry {
  /** With forward slashes, and never leading out of the archive. */
  name: string;
  isEncrypted: boolean;
  method: number;
  checksum: number;
  size: number;
  packedSize: number;
  /** Where its own header starts. */
  offset: number;
}

const GIB = 2 ** 30;
/** Images hardly shrink, so an archive that unpacks to far more than its size is damaged or built to exhaust memory. */
const MOST_GROWTH = 100;
const ALWAYS_ALLOWED = GIB / 4;
const MOST_ENTRIES = 2 ** 21;
const MOST_DIRECTORY_BYTES = GIB / 2;

const SIGNATURES = { end: 0x06054b50, locator64: 0x07064b50, entry: 0x02014b50 };
const [END_LENGTH, LOCATOR_LENGTH, END64_LENGTH, ENTRY_LENGTH] = [22, 20, 56, 46];
const LONGEST_COMMENT = 0xffff;
/** In a 32-bit field, this says that the value is in the entry's Zip64 field. */
const SEE_ZIP64 = 0xffffffff;
const EXTRA_FIELDS = { zip64: 0x0001, unicodeName: 0x7075 };

/** The upper half of code page 437, in which a name is written unless it is UTF-8. */
const CP437 =
  "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0";

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The files in it, without the folders. */
export async function readDirectory(path: string, file: Seekable): Promise<ZipEntry[]> {
  let entries: ZipEntry[];
  try {
    const { start, length, count } = await findDirectory(file);
    if (count > MOST_ENTRIES || length > MOST_DIRECTORY_BYTES)
      throw new InputError(
        `${path} lists more than the limit of ${MOST_ENTRIES.toLocaleString("en")} files. Unpack the part that you need.`,
      );
    entries = entriesIn(await file.slice(start, length));
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new InputError(
      `${path} is cut short, damaged, one of several parts or not a zip file. Download it again.`,
      { cause },
    );
  }
  checkEntries(path, entries, file.size);
  return entries;
}

/** Throws a RangeError, as reading past the end does, if there is none. */
async function findDirectory(file: Seekable): Promise<{ start: number; length: number; count: number }> {
  const tailLength = Math.min(file.size, LOCATOR_LENGTH + END_LENGTH + LONGEST_COMMENT);
  const tail = viewOf(await file.slice(file.size - tailLength, tailLength));
  let end = tailLength - END_LENGTH;
  while (tail.getUint32(end, true) !== SIGNATURES.end) end--;
  if (![0, 0xffff].includes(tail.getUint16(end + 4, true))) throw new RangeError("It spans several files.");
  const within = (offset: number): number => {
    if (offset >= file.size) throw new RangeError("Its directory lies past its end.");
    return offset;
  };
  const locator = end - LOCATOR_LENGTH;
  if (locator < 0 || tail.getUint32(locator, true) !== SIGNATURES.locator64) {
    const [length, start] = [12, 16].map((at) => within(tail.getUint32(end + at, true)));
    return { start, length, count: tail.getUint16(end + 10, true) };
  }
  const end64 = viewOf(await file.slice(within(Number(tail.getBigUint64(locator + 8, true))), END64_LENGTH));
  const [count, length, start] = [32, 40, 48].map((at) => within(Number(end64.getBigUint64(at, true))));
  return { start, length, count };
}

function entriesIn(directory: Uint8Array): ZipEntry[] {
  const view = viewOf(directory);
  const entries: ZipEntry[] = [];
  for (let at = 0; at < directory.length;) {
    if (view.getUint32(at, true) !== SIGNATURES.entry) throw new RangeError("An entry has no signature.");
    const [flags, method, nameLength, extraLength, commentLength] = [8, 10, 28, 30, 32].map((field) =>
      view.getUint16(at + field, true),
    );
    const extraStart = at + ENTRY_LENGTH + nameLength;
    const extras = extraFields(directory.subarray(extraStart, extraStart + extraLength));
    const zip64 = viewOf(extras.get(EXTRA_FIELDS.zip64) ?? new Uint8Array());
    let widened = 0;
    const [size, packedSize, offset] = [24, 20, 42]
      .map((field) => view.getUint32(at + field, true))
      .map((value) => (value === SEE_ZIP64 ? Number(zip64.getBigUint64(8 * widened++, true)) : value));
    const written =
      extras.get(EXTRA_FIELDS.unicodeName)?.subarray(5) ?? directory.subarray(at + ENTRY_LENGTH, extraStart);
    const name = decodeName(written)
      .replaceAll("\\", "/")
      .replace(/(?<=^|\/)\.\/|(?<=\/)\//g, "");
    const checksum = view.getUint32(at + 16, true);
    if (name !== "" && !name.endsWith("/"))
      entries.push({ name, isEncrypted: (flags & 1) === 1, method, checksum, size, packedSize, offset });
    at = extraStart + extraLength + commentLength;
  }
  return entries;
}

function extraFields(bytes: Uint8Array): Map<number, Uint8Array> {
  const view = viewOf(bytes);
  const fields = new Map<number, Uint8Array>();
  for (let at = 0; at + 4 <= bytes.length; at += 4 + view.getUint16(at + 2, true))
    fields.set(view.getUint16(at, true), bytes.subarray(at + 4, at + 4 + view.getUint16(at + 2, true)));
  return fields;
}

const utf8 = new TextDecoder();

/** macOS writes UTF-8 without setting the flag that says so. */
function decodeName(bytes: Uint8Array): string {
  const text = utf8.decode(bytes);
  if (!text.includes("\ufffd")) return text;
  return Array.from(bytes, (byte) => (byte < 128 ? String.fromCharCode(byte) : CP437[byte - 128])).join("");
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
