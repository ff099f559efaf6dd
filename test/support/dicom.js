// Writes DICOM files, and the lossless JPEG inside some, with the quirks that tests ask for.
const LONG_VRS = ["OB", "OW", "OV", "SV", "UV", "UC", "UR", "SQ", "UN", "ZZ"];
const UNDEFINED = 0xffffffff;

export const SYNTAX = "1.2.840.10008.1.2";

export const words = (...values) => Buffer.from(Uint16Array.from(values.flat()).buffer);

function header(tag, vr, length) {
  const long = Buffer.from(Uint32Array.of(length).buffer);
  const rest = !vr
    ? [long]
    : LONG_VRS.includes(vr)
      ? [Buffer.from(`${vr}\0\0`), long]
      : [Buffer.from(vr), words(length)];
  return Buffer.concat([words(tag >>> 16, tag), ...rest]);
}

const even = (bytes) => Buffer.concat([bytes, Buffer.alloc(bytes.length % 2)]);
const item = (bytes) => Buffer.concat([header(0xfffee000, "", even(bytes).length), even(bytes)]);
const openItem = (bytes) =>
  Buffer.concat([header(0xfffee000, "", UNDEFINED), bytes, header(0xfffee00d, "", 0)]);

/** From `{tag: [vr, value]}`. A value is text, bytes, or a list of items or fragments. */
function elements(tags, { implicit, open }) {
  const parts = Object.entries(tags)
    .sort(([a], [b]) => a - b)
    .flatMap(([tag, [vr, value]]) => {
      const named = implicit ? "" : vr;
      if (!Array.isArray(value)) {
        const bytes = even(Buffer.from(value));
        return [header(Number(tag), named, bytes.length), bytes];
      }
      const inner = { open, implicit: implicit || vr === "UN" };
      const items = value.map((each) =>
        vr === "OB" ? item(each) : (open ? openItem : item)(elements(each, inner)),
      );
      return open || vr === "OB"
        ? [header(Number(tag), named, UNDEFINED), ...items, header(0xfffee0dd, "", 0)]
        : [header(Number(tag), named, Buffer.concat(items).length), ...items];
    });
  return Buffer.concat(parts);
}

/** One row of 16-bit greys, or compressed fragments, unless `tags` says otherwise. */
export function dicom({ values = [], fragments, width = values.length, height = 1, tags = {}, ...form }) {
  const { implicit, syntax = implicit ? SYNTAX : `${SYNTAX}.1`, opening = "whole" } = form;
  const body = {
    0x00080016: ["UI", "1.2.840.10008.5.1.4.1.1.7"],
    0x00280002: ["US", words(1)],
    0x00280004: ["CS", "MONOCHROME2"],
    0x00280010: ["US", words(height)],
    0x00280011: ["US", words(width)],
    0x00280100: ["US", words(16)],
    0x7fe00010: fragments ? ["OB", [Buffer.alloc(0), ...fragments]] : ["OW", words(values)],
    ...tags,
  };
  const meta = elements({ 0x00020010: ["UI", syntax], ...form.meta }, {});
  const length = form.meta && { 0x00020000: ["UL", Buffer.from(Uint32Array.of(meta.length).buffer)] };
  const start = [Buffer.alloc(128), Buffer.from("DICM"), Buffer.concat([elements(length ?? {}, {}), meta])];
  const skipped = ["whole", "mark", "meta", "bare"].indexOf(opening);
  return Buffer.concat([...start.slice(skipped), elements(body, form)]);
}

/** Each size of difference has a code of five bits, which is the size itself. */
export function losslessJpeg(
  values,
  { width, channels = 1, bits, predictor = 1, restartRows, planar, shift = 0 },
) {
  const height = values.length / width / channels;
  const segment = (marker, ...body) => [0xff, marker, 0, body.length + 2, ...body];
  const at = (x, y, channel) => values[(y * width + x) * channels + channel] >> shift;
  function coded(x, y, channel) {
    const isTop = y % (restartRows ?? height) === 0;
    const [a, b, c] = [at(x - 1, y, channel), at(x, y - 1, channel), at(x - 1, y - 1, channel)];
    const guesses = [a, b, c, a + b - c, a + ((b - c) >> 1), b + ((a - c) >> 1), (a + b) >> 1];
    const guess = isTop ? (x ? a : 2 ** (bits - shift - 1)) : x ? guesses[predictor - 1] : b;
    const difference = ((at(x, y, channel) - guess) << 16) >> 16;
    const size = 32 - Math.clz32(Math.abs(difference));
    const binary = (value, length) => (2 ** length + value).toString(2).slice(1);
    return (
      binary(size, 5) +
      (size < 16 ? binary(difference < 0 ? difference + 2 ** size - 1 : difference, size) : "")
    );
  }
  function scan(scanned) {
    const bytes = segment(0xda, scanned.length, ...scanned.flatMap((id) => [id, 0]), predictor, 0, shift);
    for (let y = 0, text = "", restarts = 0; y < height; y++) {
      for (let x = 0; x < width; x++) for (const channel of scanned) text += coded(x, y, channel);
      if (y < height - 1 && (y + 1) % restartRows !== 0) continue;
      for (const byte of text.match(/.{1,8}/g).map((each) => parseInt(each.padEnd(8, "1"), 2)))
        bytes.push(...(byte === 0xff ? [byte, 0] : [byte]));
      if (y < height - 1) bytes.push(0xff, 0xd0 + (restarts++ % 8));
      text = "";
    }
    return bytes;
  }
  const ids = [...Array(channels).keys()];
  return Buffer.from([
    ...[0xff, 0xd8],
    ...segment(0xc3, bits, 0, height, 0, width, channels, ...ids.flatMap((id) => [id, 0x11, 0])),
    ...segment(0xc4, 0, ...Array(16).fill(0).with(4, 17), ...Array(17).keys()),
    ...(restartRows ? segment(0xdd, 0, restartRows * width) : []),
    ...(planar ? ids.flatMap((id) => scan([id])) : scan(ids)),
    ...[0xff, 0xd9],
  ]);
}
