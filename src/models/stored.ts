import type { LayerList } from "../nn/layer-list.js";
import type { HostTensor, Weights } from "../nn/weights.js";
import type { Covariates } from "./covariates.js";
import type { Pooling } from "./pooling.js";

export type { HostTensor, Weights };

/** A model on the host, in timm's terms: what a MODEL folder holds. */
export interface StoredModel {
  architecture: Architecture;
  preprocessing: Preprocessing;
  /** The head's class names, in its order: indices where it names none. Empty when there is no head. */
  classes: string[];
  /** Under timm's names, in timm's layouts. As read, `pos_embed` may have any square grid. */
  weights: Weights;
  /** How to resample `pos_embed` to another grid: timm antialiases (the default), Transformers does not. */
  antialiasPositions?: boolean;
  /** Absent for a model that lumengrad did not train. */
  reading?: ModelReading;
  /** Set if it answers for a case. `weights` then holds a frozen encoder, and the pooling head in place of its own. */
  pooling?: Pooling;
  covariates?: Covariates & {
    /** The decisions that go with the images alone, and with the values alone. The model's own is for both. */
    alone: { images?: Decision; values?: Decision };
  };
  decision?: Decision;
  provenance?: Provenance;
  /** Absent if its run had too few patients, or is a study's and not the first. */
  likeness?: OutOfDistribution;
  /** For a bare file of weights: what was taken from it, what was left and what was assumed. These are not saved. */
  notes?: string[];
}

/** How its training images were read. Later jobs read theirs alike, unless they are told otherwise. */
export interface ModelReading {
  /** Which image of each pair. */
  modality: "image" | "paired";
  /** Set if they were cut to boxes: `all` of them, or most of those of `some` class. */
  boxes?: "all" | "some";
  /** How many bits of a 16-bit file were in use. Absent if no file had 16. */
  bitDepth?: number | "auto";
  /** Set if that was found from the files, which therefore filled it. One that the user gave may have left them dark. */
  fillsDepth?: boolean;
  /** How many frames were taken from each second of a video, if the user said. */
  frameRate?: number;
  /** The µm a pixel at which it cuts slides. Absent if it learnt from pictures whose scale nobody gave. */
  microns?: number;
  /** A tile's side at that scale: the shorter side of its usual training picture. */
  tileSize?: number;
  /** How the data's labels were renamed, merged or left out to give the model's classes. */
  mapLabel?: Record<string, string>;
  /** What the user said of the sheet and the names. Each part holds for later data that it fits. */
  described?: Description;
}

export interface Description {
  columns?: Record<string, string>;
  oneHot?: string[];
  pairedWhen?: Record<string, string>;
  groupFrom?: string;
}

/** What a model learnt from, as its run recorded it. A model is handed out, so this holds no name, path or id. */
export interface Provenance {
  /** How many training images each class had, in the head's order. */
  images: number[];
  groups: number;
  /** How its groups were got. Where that is `unknown`, they are files or runs of files, and not patients. */
  grouping?: "named" | "inferred" | "unknown";
  /** The models that it started from: each one's name on the Hub, or null for a folder. */
  start: (string | null)[];
}

/** What the training images were like, to tell when another is not. src/evaluate/out-of-distribution has the method. */
export interface OutOfDistribution {
  /** By what each describes: `appearance`, layers from `early 1` on, or the `features` that the head reads. */
  spreads: Record<string, Spread>;
  /** In radii. It was chosen on images that the spreads were not fitted to. */
  cutOff: number;
  /** The share of new images that will pass it, if they are drawn as those were. */
  falseAlarms: number;
  /** Evenly spaced quantiles of those images' scores, and how many groups they came from. A set is judged by them. */
  usual?: { scores: number[]; groups: number };
  /** How well the distances tell the images that were fitted from others, where 0.5 is not at all. Null if unmeasured. */
  membershipAuc: number | null;
}

/** A Gaussian with a variance along each of a few unit axes, and one for every other direction. */
export interface Gaussian {
  mean: number[];
  axes: number[][];
  variances: number[];
  otherVariance: number;
}

export interface Spread extends Gaussian {
  /** If set, each number of a point is first divided by its scale. */
  scales?: number[];
  /** The unit in which distances from it are given. */
  radius: number;
}

/** How logits become probabilities, and those an answer. It is fitted on validation data. */
export interface Decision {
  /** The logits are divided by it before the softmax. */
  temperature: number;
  /**
   * Set if the loss weighed the classes. Each probability is then divided by its class's weight, so that it is true
   * to how common the class is. Without a threshold, the answer is still the class that is likeliest when weighted.
   */
  classWeights?: Record<string, number>;
  /** The answer is this class when its probability reaches `threshold`, and else the likeliest other. */
  positive?: string;
  threshold?: number;
  /** An answer less certain than this is "not sure". */
  abstainBelow?: number;
  /** The two again, for the mean of a group's images. Absent if every group that they were chosen on had one image. */
  byGroup?: { threshold?: number; abstainBelow?: number };
  /** How the threshold was chosen, such as `sensitivity=0.9`. */
  rule?: string;
  /** How likely the rule's target is to hold on new patients. */
  confidence?: number;
  /** Set for a study's fold, whose threshold was chosen on the other folds' scores, and not on its validation groups. */
  outOfFold?: boolean;
  /** What it gave on the images that it was chosen on. */
  validation?: { samples: number; groups: number; sensitivity: number | null; specificity: number | null };
}

/** Bounded, so that a damaged file cannot ask for billions of tensors. */
export const MOST_BLOCKS: number = 1024;

export type Architecture =
  ViTArchitecture | CnnArchitecture | EnsembleArchitecture | CustomArchitecture | GivenFeatures;

/** No encoder: the model reads features that were made elsewhere. */
export interface GivenFeatures {
  family: "features";
  name: "features";
  /** Unused, since it reads no picture. */
  imageSize: number;
  /** How many features a tile has. */
  width: number;
  /** The name that their files gave for what made them. */
  encoder?: string;
}

/** A user's Module, as the list of its layers. */
export interface CustomArchitecture {
  family: "custom";
  name: "custom";
  imageSize: number;
  layers: LayerList;
}

export interface CnnArchitecture {
  family: "cnn";
  /** timm's name, such as `resnet18`. */
  name: string;
  imageSize: number;
}

/** CNNs whose pooled features are concatenated: for a linear head, or for the hybrid's encoder. */
export interface EnsembleArchitecture {
  family: "ensemble";
  name: "ensemble" | "hybrid";
  imageSize: number;
  /** Each normalises the images for itself, after the model's own preprocessing. */
  backbones: ({ name: string } & Normalisation)[];
}

export function isEnsemble(name: string | undefined): name is EnsembleArchitecture["name"] {
  return name === "ensemble" || name === "hybrid";
}

export interface ViTArchitecture {
  family: "vit";
  /** timm's name, such as `vit_small_patch16_224`. The other fields override what it implies. */
  name: string;
  imageSize: number;
  patchSize: number;
  width: number;
  depth: number;
  heads: number;
  mlpWidth: number;
  normEpsilon: number;
  /** Whether blocks have `ls1.gamma` and `ls2.gamma`, as DINOv2's do. */
  layerScale: boolean;
  // A plain ViT has none of the rest.
  /** timm's `reg_tokens`: how many learned tokens follow the class token. */
  registers?: number;
  noClassToken?: boolean;
  /** timm's `no_embed_class`: the tokens before the patches have no positions. */
  patchPositionsOnly?: boolean;
  /** The head reads the mean of the patch tokens, and not the class token. */
  averagePooling?: boolean;
  /** timm's `fc_norm`: the last norm comes after the pooling. */
  normAfterPooling?: boolean;
  /** The MLP is gated: its first layer gives `mlpWidth` gates and then as many values. */
  swiglu?: boolean;
  /** Set if its positions are rotary, as DINOv3's are, and not learned. */
  ropeBase?: number;
}

export interface Preprocessing extends Normalisation {
  interpolation: "bilinear" | "bicubic";
  /** timm's `crop_pct`: evaluation resizes to floor(size / cropFraction), then crops the centre. */
  cropFraction: number;
  /** `center` keeps the aspect ratio; `squash` resizes both sides alike. */
  cropMode: "center" | "squash";
  /**
   * Where the crop starts when its margin is odd: timm rounds the half pixel to `even` (the default),
   * Transformers `down`. A model folder is timm's, so this is not saved.
   */
  cropRounding?: "even" | "down";
  /** The clip limit of CLAHE, for a model that sees every image through it. */
  clahe?: number;
  /** What each channel of each image is brought to, and then clipped, just before it is normalised. */
  standardise?: Standard;
}

/** The mean and deviation that standardising gives a channel, on a scale of 0 to 1. */
export interface Standard {
  mean: number;
  std: number;
}

/** Standardising takes a flatter channel to have this deviation, so that a blank image stays blank. */
export const LEAST_DEVIATION: number = 1 / 255;

/** Of red, green and blue, on a scale of 0 to 1. */
export interface Normalisation {
  mean: [number, number, number];
  std: [number, number, number];
}

export const UNNORMALISED: Normalisation = { mean: [0, 0, 0], std: [1, 1, 1] };
/** Takes levels from 0 to 1 onto −1 to 1. */
export const SIGNED_UNIT_RANGE: Normalisation = { mean: [0.5, 0.5, 0.5], std: [0.5, 0.5, 0.5] };
export const IMAGENET: Normalisation = { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };
