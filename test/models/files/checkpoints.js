// The files of test/reference/checkpoints.py, and ways to make others.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { product, Tensor } from "#dist/autograd/tensor.js";
import { decodeBareModel } from "#dist/models/io/bare/model.js";
import { splitSettings } from "#dist/models/io/bare/settings.js";
import { decodeModel } from "#dist/models/io/model.js";
import { openBytes } from "#dist/models/io/open-file.js";
import { loadNetwork } from "#dist/models/network.js";
import { draw } from "../cnn-reference.js";

export const bytesOf = (name) =>
  gunzipSync(readFileSync(new URL(`../../fixtures/checkpoints/${name}.gz`, import.meta.url)));

export const expected = JSON.parse(bytesOf("expected.json"));

/** `reference` is a folder's name and a slash, or a file's with any settings. The tiny ViTs have two heads, which no convention gives. */
export function readFixture(reference) {
  if (reference.endsWith("/"))
    return decodeModel(async (file) => bytesOf(reference.replace("/", `.${file}`)), reference);
  const { path, settings } = splitSettings(reference);
  return decodeBareModel(openBytes(path, bytesOf(path)), { heads: 2, ...settings });
}

/** The logits of a model with a head, and the features of one without, for the reference's two images. */
export async function outputOf(device, model) {
  const network = await loadNetwork(device, model);
  const side = model.architecture.imageSize;
  const { shape, values } = draw("images", [2, side, side, 3]);
  const program = device.compile(() => {
    const features = network.features(Tensor.from(device, shape, values));
    return (model.classes.length > 0 ? network.logits(features) : features).keep();
  });
  program.run();
  return program.outputs.read().finally(() => {
    program.dispose();
    network.parameters.dispose();
  });
}

/** A safetensors file with tensors of these shapes, whose values are made only when they are read. */
export function fileOfShapes(
  shapes,
  valuesOf = (_, shape) => new Float32Array(product(shape)),
  name = "weights",
) {
  let end = 0;
  const entries = Object.entries(shapes).map(([name, shape]) => [
    name,
    { dtype: "F32", shape, data_offsets: [end, (end += 4 * product(shape))] },
  ]);
  const json = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const header = Buffer.concat([Buffer.alloc(8), json]);
  header.writeUInt32LE(json.length);
  const read = async (start, stop) => {
    if (start < header.length) return new Uint8Array(header.subarray(start, stop));
    const [tensor, { shape }] = entries.find(([, entry]) => entry.data_offsets[0] === start - header.length);
    return new Uint8Array(valuesOf(tensor, shape).buffer);
  };
  return { name, size: header.length + end, read };
}

/** A PyTorch file around a pickle, which is given as its opcodes, with any storages by their keys. */
export function zipAround(pickle, storages = {}) {
  const data = Buffer.concat([[0x80, 2], pickle, "."].map((part) => Buffer.from(part, "latin1")));
  return zipSync({ archive: { "data.pkl": data, data: storages } }, { level: 0 });
}

const int32 = (value) => Buffer.from(Int32Array.of(value).buffer).toString("latin1");
const tuple = (values) => `(${values.map((value) => `J${int32(value)}`).join("")}t`;

export const pickledText = (text) => `X${int32(text.length)}${text}`;

/** The opcodes of a view of the storage "0". */
export function pickledTensor({ shape, strides, offset = 0, type = "Float" }) {
  const storage = `(${pickledText("storage")}ctorch\n${type}Storage\n${pickledText("0")}${pickledText("cpu")}K\x01tQ`;
  return `ctorch._utils\n_rebuild_tensor_v2\n(${storage}J${int32(offset)}${tuple(shape)}${tuple(strides)}\x89}tR`;
}
