// What a family tells the rest of lumengrad about its models, so that nothing has to ask which family it has.
import type { LayerList } from "../nn/layer-list.js";
import type { Layers } from "../nn/layers.js";
import type { Value } from "../nn/ops.js";
import type { Architecture, Normalisation, ViTArchitecture } from "./stored.js";

type TransformerSizes = Pick<ViTArchitecture, "patchSize" | "width" | "depth" | "heads" | "mlpWidth">;

/** As a recipe writes an architecture: its name, and whatever differs from what that implies. */
export interface NamedArchitecture extends Partial<TransformerSizes> {
  name: string;
  backbones?: string[];
  layers?: LayerList;
}

export interface Family<Member extends Architecture = Architecture> {
  names: readonly string[];
  /** What a recipe may give beside the name. */
  settings: readonly string[];
  /** The architecture as it is when it starts from random weights. */
  create(named: NamedArchitecture, imageSize: number): Member;
  define(architecture: Member): Definition;
}

/** A model's layers, from normalised images to logits, and what else there is to know of it. */
export interface Definition {
  /** What can be frozen. */
  backbone(layers: Layers, images: Value, pass: Pass): Encoding;
  /** The backbone's last step, from its `map` to its `pooled`. A model of several backbones has none. */
  pool?(this: void, layers: Layers, map: Value): Value;
  /** From the backbone's pooled output to the model's features, where those differ. */
  neck?(layers: Layers, pooled: Value, pass: Pass): Value;
  /** What comes between the features and the head. */
  hidden?(layers: Layers, features: Value, pass: Pass): Value;
  /** The name of the linear layer that gives the logits. */
  head: string;

  named: NamedArchitecture;
  /** Why it cannot be built, if so. */
  problem?: string;
  /** For training from random weights. Pretrained ones bring their own. */
  normalisation: Normalisation;
  /** Where pretrained weights are found. */
  pretrained?: string;
  /** A learning rate at which AdamW adapts pretrained weights and does not wipe them out. */
  fineTuningRate: number;
  /** Set if its last map tiles the image from the top left in cells of this many pixels, and leaves out the rest. */
  cellSize?: number;
  /** The image size nearest to this one that suits it, where not all do. */
  sizeNear?(this: void, imageSize: number): number;
  /** Set if the backbone is a Transformer over patches. */
  tokens?: Tokens;
  /** Set if there are several backbones, each of which normalises the images for itself. */
  members?: ({ name: string } & Normalisation)[];
  /** Set if it has no backbone, and reads features of this kind from files. */
  given?: { width: number; encoder?: string };
  /** Such as "a hybrid of densenet201 and inception_resnet_v2". */
  title: string;
  /** Its clause in a report's Methods. */
  methods(dropout: DropoutRates): string;
}

export interface Tokens extends TransformerSizes {
  /** How many tokens come before the patches: any class token, and then any registers. */
  prefix: number;
  /** Whether the head reads the mean of the patch tokens, and not the class token. */
  averaged: boolean;
}

export interface Encoding<Values = Value> {
  /**
   * The last feature map, as timm's `forward_features` gives it: a CNN's [images, height, width, channels],
   * or a ViT's final tokens, [images, prefix + patches, width]. A model of several backbones has none.
   */
  map?: Values;
  /** [images, width] */
  pooled: Values;
  /** A Transformer's tokens after a block and any norm before its pooling. Negative blocks count from the end. */
  tokensAfter?: (block: number) => Values;
}

export interface DropoutRates {
  encoderDropout?: number;
  headDropout?: number;
}

/** How one forward pass runs. An empty one is plain evaluation. */
export interface Pass extends DropoutRates {
  /**
   * Promises that nothing reads the last block's patch tokens. A ViT that pools by its class token then takes that
   * token alone through the block's attention and MLP, and its `map` holds no other.
   */
  skipsLastPatches?: boolean;
  /**
   * Sees each backbone's activations that Grad-CAM reads, before they are used: the last feature map,
   * or in a ViT that pools by its class token, the last `norm1` output, [images, tokens, width].
   */
  onActivations?(backbone: string, activations: Value): void;
  /** Sees the packed projection of a ViT's last block, [images, tokens, 3 × width]. */
  onProjection?(qkv: Value, heads: number): void;
}

export function featuresOf(definition: Definition, layers: Layers, pooled: Value, pass: Pass = {}): Value {
  return definition.neck?.(layers, pooled, pass) ?? pooled;
}

/** A model with no classes has no head, and gives what a head would read. */
export function logitsOf(
  definition: Definition,
  layers: Layers,
  features: Value,
  { classCount, ...pass }: Pass & { classCount: number },
): Value {
  const x = definition.hidden?.(layers, features, pass) ?? features;
  return classCount > 0 ? layers.linear(x, definition.head, { outputs: classCount }) : x;
}
