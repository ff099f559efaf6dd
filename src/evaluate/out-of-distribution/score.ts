// How far an image lies from those that a model learnt from: its out-of-distribution score.
import { groupBy } from "../../collections.js";
import type { Picture } from "../../data/dataset.js";
import { InputError } from "../../errors.js";
import type { OutOfDistribution, Spread } from "../../models/stored.js";
import { mean } from "../cases.js";
import type { Predicting, Prediction } from "../predictor.js";
import { appearanceOf } from "./appearance.js";
import { distanceFrom, toUnitLength } from "./gaussian.js";

/** In radii. A distance of nearly zero in one layer must not hide a large one in another. */
const LEAST_DISTANCE = 0.1;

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

/** Without any early layers after the first so many. */
export function withLayers(count: number, traits: Traits): Traits {
  const isKept = (name: string): boolean => kindOf(name) !== "early" || Number(name.split(" ")[1]) <= count;
  return Object.fromEntries(Object.entries(traits).filter(([name]) => isKept(name)));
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

/** The greatest of an image's distances, as a multiple of the cut-off, so that it is flagged above 1. */
export function outOfDistributionScore({ spreads, cutOff }: OutOfDistribution, traits: Traits): number {
  return Math.max(...distancesFrom(spreads, traits).values()) / cutOff;
}

/** The early layers are one kind of evidence. Every other spread is a kind of its own. */
export function kindOf(name: string): string {
  return name.split(" ")[0];
}

/** For each kind of evidence, the geometric mean of the Mahalanobis distances from its spreads, in their radii. */
export function distancesFrom(spreads: Record<string, Spread>, traits: Traits): Map<string, number> {
  const logDistance = (name: string): number => {
    const spread = spreads[name];
    if (traits[name]?.length !== spread.mean.length)
      throw new InputError(
        "The model's config.json holds another model's lumengrad.likeness. Delete that key.",
      );
    const { scales } = spread;
    const point = scales ? traits[name].map((value, at) => value / scales[at]) : traits[name];
    return Math.log(Math.max(distanceFrom(spread, point) / spread.radius, LEAST_DISTANCE));
  };
  const kinds = [...groupBy(Object.keys(spreads), kindOf)];
  return new Map(kinds.map(([kind, names]) => [kind, Math.exp(mean(names.map(logDistance)))]));
}
