import type { ViewPreprocessing, Picture, View } from "../dataset.js";
import { resample, type Size } from "./resample.js";

/** The longest sides of a training view, in multiples of the network's input. */
const SHORT_SIDE_LIMIT = 2;
const LONG_SIDE_LIMIT = 8;

export function viewOf(picture: Picture, view: View, preprocessing: ViewPreprocessing): Picture {
  return view === "training" ? trainingView(picture, preprocessing) : evaluationView(picture, preprocessing);
}

/** The whole picture in its own proportions, with no more detail than random crops can use. */
function trainingView(picture: Picture, { imageSize, interpolation }: ViewPreprocessing): Picture {
  const { width, height } = picture;
  const scale = Math.min(
    1,
    (SHORT_SIDE_LIMIT * imageSize) / Math.min(width, height),
    (LONG_SIDE_LIMIT * imageSize) / Math.max(width, height),
  );
  const scaled = (side: number): number => Math.max(1, Math.round(side * scale));
  return resample(picture, { width: scaled(width), height: scaled(height) }, interpolation);
}

/** timm's evaluation transform: torchvision's Resize, then its CenterCrop. */
export function evaluationView(picture: Picture, preprocessing: ViewPreprocessing): Picture {
  const { imageSize, cropFraction, cropMode, interpolation } = preprocessing;
  const side = Math.floor(imageSize / cropFraction);
  const size = cropMode === "squash" ? { width: side, height: side } : withShortSide(picture, side);
  const half = preprocessing.cropRounding === "down" ? (margin: number) => margin >> 1 : halfToEven;
  const [x, y] = [size.width, size.height].map((length) => half(length - imageSize));
  return resample(picture, size, interpolation, { x, y, width: imageSize, height: imageSize });
}

function withShortSide({ width, height }: Size, side: number): Size {
  const short = Math.min(width, height);
  return { width: Math.floor((side * width) / short), height: Math.floor((side * height) / short) };
}

/** Python's `round(margin / 2)`, which sends a tie to the even neighbour. */
function halfToEven(margin: number): number {
  const half = Math.floor(margin / 2);
  return margin % 2 === 1 && half % 2 === 1 ? half + 1 : half;
}
