import type { HostTensor, Weights } from "../nn/weights.js";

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
}

export type Architecture = ViTArchitecture | CnnArchitecture | EnsembleArchitecture;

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
}

/** Of red, green and blue, on a scale of 0 to 1. */
export interface Normalisation {
  mean: [number, number, number];
  std: [number, number, number];
}

export const UNNORMALISED: Normalisation = { mean: [0, 0, 0], std: [1, 1, 1] };
