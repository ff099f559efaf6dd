import { PbfWriter } from "pbf";

type Field = number | string | Uint8Array | Message;
export interface Message {
  [field: string]: Field | readonly Field[];
}

const PORT = { name: 1, type: 2 };

/** The field numbers of onnx.proto that an export needs. A message goes by the name of the field that holds it. */
const FIELDS: Record<string, Record<string, number>> = {
  model: { ir_version: 1, producer_name: 2, doc_string: 6, graph: 7, opset_import: 8, metadata_props: 14 },
  opset_import: { version: 2 },
  metadata_props: { key: 1, value: 2 },
  graph: { node: 1, name: 2, initializer: 5, input: 11, output: 12 },
  node: { input: 1, output: 2, name: 3, op_type: 4, attribute: 5 },
  attribute: { name: 1, f: 2, i: 3, s: 4, ints: 8, type: 20 },
  initializer: { dims: 1, data_type: 2, name: 8, raw_data: 9 },
  input: PORT,
  output: PORT,
  type: { tensor_type: 1 },
  tensor_type: { elem_type: 1, shape: 2 },
  shape: { dim: 1 },
  dim: { dim_value: 1, dim_param: 2 },
};

export function encodeMessage(kind: string, message: Message): Uint8Array {
  const writer = new PbfWriter();
  write([kind, message], writer);
  return writer.finish();
}

/** The most that a field's key and its number or length take. */
const FIELD_BYTES = 12;

/** How long a message will be, without writing it. It errs by a few bytes a field, and never on the short side. */
export function messageBytes(message: Message): number {
  const bytesOf = (value: Field): number => {
    if (typeof value === "number") return 0;
    if (typeof value === "string") return new TextEncoder().encode(value).length;
    return value instanceof Uint8Array ? value.length : messageBytes(value);
  };
  return Object.values(message)
    .flat()
    .reduce((sum: number, value) => sum + FIELD_BYTES + bytesOf(value), 0);
}

function write([kind, message]: [string, Message], writer: PbfWriter): void {
  for (const [name, values] of Object.entries(message)) {
    const field = FIELDS[kind][name];
    for (const value of [values].flat()) {
      // An attribute's `f` is the only float. Every other number is an integer.
      if (typeof value === "number")
        writer[name === "f" ? "writeFloatField" : "writeVarintField"](field, value);
      else if (typeof value === "string") writer.writeStringField(field, value);
      else if (value instanceof Uint8Array) writer.writeBytesField(field, value);
      else writer.writeMessage(field, write, [name, value]);
    }
  }
}
