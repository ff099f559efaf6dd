// How far an image lies from those that a model learnt from: its out-of-distribution score.
import type { Picture } from "../../data/dataset.js";
import { InputError } from "../../errors.js";
import type { OutOfDistribution, Spread } from "../../models/stored.js";
import { mean } from "../cases.js";
import type { Predicting, Prediction } from "../predictor.js";
import { appearanceOf } from "./appearance.js";
import { distanceFrom, toUnitLength } from "./gaussian.js";

/** The vectors that describe one image, by the names that a model's statistics give them. */
export type Traits = Record<string, number[]>;

/** Predicts for pictures, and describes each. The predictor must give early features. */
export async function describeImages<Item>(
  predictor: Predicting,
  items: Item[],
  pictureOf: (item: Item) => Picture | Promise<Picture>,
  onProgress?: (done: number, total: number) => void,
): Promise<{ prediction: Prediction; traits: Traits }[]> {
  const appearances: number[][] = [];
  const looking = async (at: number): Promise<Picture> => {
    const picture = await pictureOf(items[at]);
    appearances[at] = appearanceOf(picture);
    return picture;
  };
  const predictions = await predictor.predict([...items.keys()], looking, onProgress);
  return predictions.map(({ earlyFeatures = [], unturnedFeatures, ...prediction }, at) => {
    // Only the features' direction counts: a blank image's are short, and so lie near the mean of any set.
    const traits: Traits = {
      appearance: appearances[at],
      features: toUnitLength(unturnedFeatures ?? prediction.features),
    };
    earlyFeatures.forEach((features, layer) => (traits[`early ${layer + 1}`] = toUnitLength(features)));
    return { prediction, traits };
  });
}

/** A predictor of pictures whose predictions also have their out-of-distribution scores. */
export function scoringOutOfDistribution(predictor: Predicting, statistics: OutOfDistribution): Predicting {
  return {
    async predict(items, inputOf, onProgress) {
      const pictureOf = async (item: (typeof items)[number]): Promise<Picture> =>
        (await inputOf(item)) as Picture;
      return (await describeImages(predictor, items, pictureOf, onProgress)).map(
        ({ prediction, traits }) => ({
          ...prediction,
          outOfDistribution: outOfDistributionScore(statistics, traits),
        }),
      );
    },
  };
}

/** As a multiple of the cut-off, so that an image is flagged above 1. */
export function outOfDistributionScore(
  { spreads, combine, cutOff }: OutOfDistribution,
  traits: Traits,
): number {
  const distances = distancesFrom(spreads, traits);
  return (combine === "greatest" ? Math.max(...distances) : geometricMean(distances)) / cutOff;
}

/** The Mahalanobis distance from each spread, in its radii. */
export function distancesFrom(spreads: Record<string, Spread>, traits: Traits): number[] {
  return Object.entries(spreads).map(([name, spread]) => {
    if (traits[name]?.length !== spread.mean.length)
      throw new InputError(
        "The model's config.json holds another model's lumengrad.likeness. Delete that key.",
      );
    const { scales } = spread;
    const point = scales ? traits[name].map((value, at) => value / scales[at]) : traits[name];
    return distanceFrom(spread, point) / spread.radius;
  });
}

/** A distance of nearly zero in one spread must not hide a large one in another, so each counts as a tenth at least. */
export function geometricMean(distances: number[]): number {
  return Math.exp(mean(distances.map((distance) => Math.log(Math.max(distance, 0.1)))));
}
