// A graph of ONNX operators, and its bytes.
import type { Shape } from "../../../autograd/tensor.js";
import { InputError } from "../../../errors.js";
import { encodeMessage, messageBytes, type Message } from "./protobuf.js";

/** The first operator set with LayerNormalization, and the file format of its time. */
const [OPERATOR_SET, IR_VERSION] = [17, 8];

/** Protocol Buffers, which ONNX files are written in, count a message's bytes in a signed 32-bit number. */
const MOST_BYTES = 2 ** 31 - 1;

export const ElementType = { float: 1, uint8: 2, int64: 7 } as const;

const AttributeType = { float: 1, integer: 2, string: 3, integers: 7 };

export type Attributes = Record<string, number | Shape | string | { float: number }>;

/** An input or an output. Its shape is one sample's, and a batch axis of any length comes before that. */
export interface Port {
  name: string;
  type: number;
  shape: Shape;
}

interface Interface {
  input: Port;
  outputs: Port[];
  description: string;
  metadata: Record<string, string>;
}

/** Values go by name. Each method that adds one gives its name. */
export class Graph {
  private readonly nodes: Message[] = [];
  private readonly constants: Message[] = [];

  node(operator: string, input: string[], attributes: Attributes = {}, output?: string): string {
    const name = `${operator}_${this.nodes.length}`;
    const attribute = Object.entries(attributes).map(([name, value]) => ({ name, ...attributeOf(value) }));
    this.nodes.push({ input, output: output ?? name, name, op_type: operator, attribute });
    return output ?? name;
  }

  floats(values: ArrayLike<number>, shape: Shape = [values.length], name?: string): string {
    const data = values instanceof Float32Array ? values : Float32Array.from(values);
    return this.constant(ElementType.float, data, shape, name);
  }

  scalar(value: number): string {
    return this.floats([value], []);
  }

  integers(values: Shape): string {
    return this.constant(ElementType.int64, BigInt64Array.from(values, BigInt), [values.length]);
  }

  encode({ input, outputs, description, metadata }: Interface): Uint8Array {
    const ports = { input: portOf(input), output: outputs.map(portOf) };
    const model = {
      ir_version: IR_VERSION,
      producer_name: "lumengrad",
      doc_string: description,
      graph: { node: this.nodes, name: "classifier", initializer: this.constants, ...ports },
      opset_import: { version: OPERATOR_SET },
      metadata_props: Object.entries(metadata).map(([key, value]) => ({ key, value })),
    };
    const bytes = messageBytes(model);
    if (bytes > MOST_BYTES) {
      throw new InputError(
        `As ONNX, this model would take ${Math.ceil(bytes / 2 ** 20)} MiB, and no runtime opens an ONNX file of 2048 MiB or more. Export a smaller model.`,
      );
    }
    return encodeMessage("model", model);
  }

  private constant(type: number, values: ArrayBufferView, dims: Shape, given?: string): string {
    const name = given ?? `constant_${this.constants.length}`;
    const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    this.constants.push({ dims, data_type: type, name, raw_data: bytes });
    return name;
  }
}

function attributeOf(value: Attributes[string]): Message {
  if (typeof value === "number") return { i: value, type: AttributeType.integer };
  if (typeof value === "string") return { s: value, type: AttributeType.string };
  if ("float" in value) return { f: value.float, type: AttributeType.float };
  return { ints: value, type: AttributeType.integers };
}

function portOf({ name, type, shape }: Port): Message {
  const dim: Message[] = [{ dim_param: "N" }, ...shape.map((length) => ({ dim_value: length }))];
  return { name, type: { tensor_type: { elem_type: type, shape: { dim } } } };
}
