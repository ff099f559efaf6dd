// What a program that runs a model without lumengrad has to do for itself, in words that are saved with the model.
import { quoted } from "../../phrases.js";
import type { StoredModel } from "../stored.js";
import { foldsThreshold } from "./folded-head.js";

type Model = Omit<StoredModel, "weights">;

/** What comes before the resize and the crop. No export can hold these steps, since they are about the files. */
export function readingSteps({ reading }: Model): string[] {
  const { modality, boxes, bitDepth = 16, microns, tileSize } = reading ?? {};
  const white =
    bitDepth === "auto"
      ? "2^n - 1, for the least n from 8 up that holds the file's values"
      : 2 ** bitDepth - 1;
  return [
    modality === "paired" && "Give it the second image of each pair, which is the kind that it learnt from.",
    boxes &&
      "Cut each image to the box round its subject. It learnt from such crops, and not from whole frames.",
    bitDepth !== 16 && `Scale a 16-bit file to 8 bits so that white is ${white}.`,
    microns && tileSize && `Cut a slide into tiles of ${tileSize} pixels at ${microns} µm a pixel.`,
  ].filter((step) => typeof step === "string");
}

/** Every step that timm's transform and the largest logit leave out. */
export function stepsBeyondTimm(model: Model): string[] {
  const { clahe, standardise } = model.preprocessing;
  const { positive, threshold, abstainBelow } = model.decision ?? {};
  const certainty =
    threshold === undefined || foldsThreshold(model)
      ? "the largest probability"
      : `sigmoid(abs(logit(p) - logit(${threshold}))), where p is the probability of ${quoted(positive!)},`;
  return [
    ...readingSteps(model),
    clahe && `After the crop, apply CLAHE to the luminance, with 8 x 8 tiles and a clip limit of ${clahe}.`,
    standardise &&
      "Standardise each channel just before the normalisation: transform.transforms.insert(-1, lambda x: " +
        `(${standardise.mean} + ${standardise.std} * (x - x.mean((1, 2), keepdim=True)) / ` +
        "x.std((1, 2), correction=0, keepdim=True).clamp(min=1 / 255)).clamp(0, 1))",
    model.pooling &&
      "This is only the encoder of a model that answers for a whole case. Its head runs in lumengrad alone.",
    model.covariates &&
      "This gives the images' answer alone. lumengrad joins the patient's clinical values to it.",
    threshold !== undefined &&
      !foldsThreshold(model) &&
      `Answer ${quoted(positive!)} when its probability reaches ${threshold}, and else the likeliest other class.`,
    abstainBelow !== undefined && `Answer "not sure" when ${certainty} is below ${abstainBelow}.`,
  ].filter((step) => typeof step === "string");
}

/**
 * timm has no way to warn of a step that it lacks, and would give wrong answers without a word. So such a model's
 * `interpolation` holds these instructions: timm still loads the network, but stops at the transform and prints them.
 */
export function timmInterpolation(model: Model): string {
  const { interpolation } = model.preprocessing;
  const steps = stepsBeyondTimm(model);
  if (steps.length === 0) return interpolation;
  return [
    `${interpolation}, but this model needs steps that timm lacks. Add them, and pass {"interpolation": "${interpolation}"} to resolve_data_config.`,
    ...steps.map((step, at) => `(${at + 1}) ${step}`),
  ].join(" ");
}

/** The filter's name, from what `timmInterpolation` wrote. */
export function withoutInstructions(interpolation: unknown): unknown {
  return typeof interpolation === "string"
    ? interpolation.replace(/, but this model .*/s, "")
    : interpolation;
}
