/** A model on the host, in timm's terms: what a MODEL folder holds. */
export interface StoredModel {
  architecture: ViTArchitecture;
  preprocessing: Preprocessing;
  /** The head's class names, in its order. Empty when the model has no head or does not name them. */
  classes: string[];
  /** Under timm's names, in timm's layouts. */
  weights: Weights;
}

export interface ViTArchitecture {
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

export interface Preprocessing {
  interpolation: "bilinear" | "bicubic";
  /** timm's `crop_pct`: evaluation resizes to floor(size / cropFraction), then crops the centre. */
  cropFraction: number;
  /** `center` keeps the aspect ratio; `squash` resizes both sides alike. */
  cropMode: "center" | "squash";
  mean: [number, number, number];
  std: [number, number, number];
}

export interface HostTensor {
  shape: number[];
  values: Float32Array;
}

export type Weights = Map<string, HostTensor>;
