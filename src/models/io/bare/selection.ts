// Which of a network's tensors make up the model. Nothing of the backbone may be missing, or be left over.
import { InputError } from "../../../errors.js";
import { someOf } from "../../../phrases.js";
import { definitionOf } from "../../families.js";
import { featureWidthOf } from "../../layout.js";
import type { Architecture } from "../../stored.js";
import { isSameLayout } from "./architecture.js";
import type { NamedTensor, Network } from "./networks.js";

type Tensors = Network["tensors"];

/** What only training reads: a step counter, the mask token, a decoder, and the heads of other losses. */
const FOR_TRAINING =
  /\.num_batches_tracked$|^(mask_token$|rope_embed\.periods$|local_cls_norm\.|decoder|AuxLogits\.|pooler\.|(dino_|ibot_)?head\.(?!norm|pre_logits)|classifier\.|fc\.)/;
/** Outside the blocks, names like these are on the way from the image to its features. */
const ON_THE_WAY = /token|embed|norm|pool|pos|pre_logits|prompt|adapter|lora|^(conv|bn|layer)\d/i;

/** `shapes` are the backbone's. The result has each tensor in the shape that the model needs. */
export function selectTensors(
  { tensors }: Network,
  architecture: Architecture,
  shapes: Map<string, number[]>,
  source: string,
): Tensors {
  const { title, head } = definitionOf(architecture);
  const refusal = (fault: string): InputError =>
    new InputError(
      `${source} comes closest to ${title}, but ${fault}. Use the whole weights of a supported architecture, with no changes to it.`,
    );
  const missing = [...shapes.keys()].filter((name) => !tensors.has(name));
  if (missing.length > 0) throw refusal(`it lacks ${someOf(missing)}`);
  const taken: Tensors = new Map();
  for (const [name, shape] of shapes) {
    const tensor = tensors.get(name)!;
    if (!isSameLayout(tensor.shape, shape))
      throw refusal(`${tensor.origins[0]} is [${tensor.shape.join(", ")}] and not [${shape.join(", ")}]`);
    taken.set(name, { ...tensor, shape });
  }

  const moduleOf = (name: string): string => name.split(".")[0];
  const modules = new Set([...shapes.keys()].map(moduleOf));
  const rest = [...tensors.keys()].filter((name) => !taken.has(name));
  const unknown = rest.filter((name) => !FOR_TRAINING.test(name) && !name.startsWith(`${head}.`));
  const inside = unknown.filter((name) => modules.has(moduleOf(name)) || ON_THE_WAY.test(moduleOf(name)));
  if (inside.length > 0)
    throw refusal(`it also has ${someOf(inside.flatMap((name) => tensors.get(name)!.origins))}`);

  // An unknown layer may come between the features and the head, which is then of no use without it.
  const classifier = unknown.length === 0 ? headOf(tensors, architecture) : [];
  return new Map([...taken, ...classifier]);
}

/** One linear layer from the features to two or more classes, with nothing else under its name. */
function headOf(tensors: Tensors, architecture: Architecture): [string, NamedTensor][] {
  const { head } = definitionOf(architecture);
  const parts = [...tensors].filter(([name]) => name.startsWith(`${head}.`));
  const [weight, bias] = ["weight", "bias"].map((part) => tensors.get(`${head}.${part}`)?.shape);
  const classCount = bias?.length === 1 ? bias[0] : 0;
  const fits = weight?.join() === [classCount, featureWidthOf(architecture)].join();
  return fits && classCount > 1 && parts.length === 2 ? parts : [];
}
