// Finds the network among all that a training checkpoint holds, and puts it under timm's names.
import { product } from "../../../autograd/tensor.js";
import { InputError } from "../../../errors.js";
import { joinValues } from "../../../nn/weights.js";
import { someOf } from "../../../phrases.js";
import { BACKBONES } from "../../cnn/backbones.js";
import type { FileTensor, FileTensors } from "../open-file.js";
import { packBlocks, stackedShape, thirdOf, type TensorTools } from "../vit-layouts.js";
import { namings, renamed, type Naming } from "./namings.js";

export interface Network extends Place {
  /** Under timm's names, as far as they have any. */
  tensors: Map<string, NamedTensor>;
}

export interface NamedTensor extends FileTensor {
  /** What the file calls it, or the parts that it is joined from. */
  origins: string[];
}

interface Place {
  /** Empty, or with a dot at its end: `teacher.backbone.`. */
  prefix: string;
  naming: Naming;
}

/** Of two copies of a network, the one that is used afterwards: by DINO, timm, MoCo and BYOL. */
const KEPT_COPY = /(^|[._])(teacher|ema|encoder_q|base_encoder|online)[._]/;
const TRAINING_COPY = /(^|[._])(student|encoder_k|momentum|target)[._]/;
const MOST_NETWORKS = 100;

/** `from` is the user's choice among several, as a prefix or the start of one. */
export function findNetwork(tensors: FileTensors, from: string | undefined, source: string): Network {
  const places = placesIn(tensors, source);
  const exact = places.filter((place) => titleOf(place) === from);
  const allowed =
    exact.length > 0
      ? exact
      : places.filter(({ prefix }) => from === undefined || prefix.startsWith(`${from}.`));
  const merit = ({ prefix }: Place): number =>
    Number(KEPT_COPY.test(prefix)) - Number(TRAINING_COPY.test(prefix));
  const [best, ...others] = allowed.sort((a, b) => merit(b) - merit(a));
  const weightCount = ({ prefix }: Place): number =>
    [...tensors].reduce((sum, [name, { shape }]) => sum + (name.startsWith(prefix) ? product(shape) : 0), 0);
  // A teacher of another size is not a copy but a model to distil from, and then either may be meant.
  const isLesserCopy = (other: Place): boolean =>
    merit(other) < merit(best) && weightCount(other) === weightCount(best);
  if (best && others.every(isLesserCopy)) return { ...best, tensors: tensorsAt(best, tensors) };

  const choices = (best ? allowed : places).map((place) => `#from=${titleOf(place)}`);
  const fault = best ? `holds ${allowed.length} networks` : `has no network under "${from}"`;
  throw new InputError(`${source} ${fault}. Add one of these after the file's name: ${someOf(choices)}`);
}

export function titleOf({ prefix }: Place): string {
  return prefix.slice(0, -1);
}

function placesIn(tensors: FileTensors, source: string): Place[] {
  const places = new Map<string, Place>();
  for (const naming of namings()) {
    for (const name of tensors.keys()) {
      if (!`.${name}`.endsWith(`.${naming.mark}`)) continue;
      const prefix = name.slice(0, -naming.mark.length);
      if (!places.has(prefix)) places.set(prefix, { prefix, naming });
    }
  }
  if (places.size > MOST_NETWORKS)
    throw new InputError(`${source} holds more than ${MOST_NETWORKS} networks. Save one of them alone.`);
  if (places.size > 0) return [...places.values()];
  if (tensors.size === 0)
    throw new InputError(`${source} holds no tensors. Pass a file of a model's weights.`);
  throw new InputError(
    `${source} holds no network that lumengrad knows: its tensors are ${someOf([...tensors.keys()])}. ` +
      `Use the weights of a ViT, or of ${[...BACKBONES.keys()].join(", ")}.`,
  );
}

function tensorsAt({ prefix, naming }: Place, tensors: FileTensors): Network["tensors"] {
  // Transformers puts a classifier beside its backbone, and not in it.
  const outer = naming.library === "transformers" ? prefix.replace(/\b(vit|resnet)\.$/, "") : prefix;
  const found: Network["tensors"] = new Map();
  for (const [name, tensor] of tensors) {
    const own = name.startsWith(`${outer}classifier.`) ? outer : prefix;
    if (!name.startsWith(own)) continue;
    const usual = renamed(name.slice(own.length), naming);
    // A second tensor of one name is kept under a name that nothing has, so that it is refused and not lost.
    found.set(found.has(usual) ? `${usual}.${name}` : usual, { ...tensor, origins: [name] });
  }
  if (naming.family === "vit") packBlocks(found, isDinov3(found), IN_FILE);
  return found;
}

/** Its rotary positions may have no tensor. Other ViTs that learn none lack its class token or its layer scales. */
export function isDinov3(tensors: ReadonlyMap<string, unknown>): boolean {
  const hasLayerScale = tensors.has("blocks.0.ls1.gamma") || tensors.has("blocks.0.gamma_1");
  const hasOtherPositions = [...tensors.keys()].some((name) => /pos|freqs/.test(name));
  return hasLayerScale && tensors.has("cls_token") && !hasOtherPositions && !tensors.has("fc_norm.weight");
}

const IN_FILE: TensorTools<NamedTensor> = {
  join: (parts) => ({
    shape: stackedShape(parts),
    bytes: parts.reduce((sum, { bytes }) => sum + bytes, 0),
    load: async () => joinValues(await Promise.all(parts.map((part) => part.load()))),
    origins: parts.flatMap(({ origins }) => origins),
  }),
  third: (whole, part) => ({
    ...whole,
    shape: [whole.shape[0] / 3],
    load: async () => thirdOf(await whole.load(), part),
  }),
  zeros: (length) => ({
    shape: [length],
    bytes: 0,
    load: () => Promise.resolve(new Float32Array(length)),
    origins: [],
  }),
};
