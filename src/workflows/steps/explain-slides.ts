// A model of single cells or tiles, explained over a whole slide: each tile is coloured by its own answer.
import type { ImageSource, Picture, ViewPreprocessing } from "../../data/dataset.js";
import { readInOrder } from "../../data/images/in-order.js";
import { tellsOfDamage } from "../../data/images/refusals.js";
import { refuseIfAny } from "../../data/inspect.js";
import { leftOutWarnings } from "../../data/slides/damage.js";
import { InputError } from "../../errors.js";
import { mean } from "../../evaluate/cases.js";
import { preprocessingOf } from "../../evaluate/classifier.js";
import { answerOf } from "../../evaluate/decision.js";
import { PREDICTION_BATCH, type Predicting } from "../../evaluate/predictor.js";
import { classToMap } from "../../evaluate/slide-map.js";
import type { Device } from "../../gpu/device.js";
import type { StoredModel } from "../../models/stored.js";
import type { WrittenHeatMap } from "../explain.js";
import type { Outputs } from "../outputs/outputs.js";
import type { Job } from "./job.js";
import { ensembleOf, withPredictor } from "./scoring.js";
import { writeSlideMaps } from "./slide-maps.js";

export interface SlideToExplain {
  tiles: ImageSource[];
  /** Where its files go. */
  stem: string;
}

/**
 * A slide's own answer is the mean of its tiles'. Its map shows the probability of the class that was asked for, or
 * else of `classToMap`, or else of that answer.
 */
export function explainSlides(
  job: Job,
  device: Device,
  models: StoredModel[],
  slides: SlideToExplain[],
  { outputs, classIndex }: { outputs: Outputs; classIndex?: number },
): Promise<WrittenHeatMap[]> {
  const model = { ...models[0], decision: ensembleOf(models).decision };
  const { classes } = model;
  return withPredictor(device, models, async (predictor) => {
    const written: WrittenHeatMap[] = [];
    const damage: string[] = [];
    for (const { tiles, stem } of slides) {
      const answers = await probabilitiesOf(job, predictor, tiles, preprocessingOf(model));
      if ("problem" in answers) {
        if (!tellsOfDamage(answers.problem)) throw new InputError(answers.problem);
        damage.push(answers.problem);
        continue;
      }
      const byClass = classes.map((_, at) => answers.map((probabilities) => probabilities[at]));
      const means = byClass.map((values) => mean(values));
      const { label } = answerOf(model, means);
      const explained = classes[classIndex ?? classToMap(model) ?? classes.indexOf(label)];
      const files = await writeSlideMaps(job, outputs, stem, tiles, {
        heats: byClass[classes.indexOf(explained)],
        measurements: Object.fromEntries(classes.map((name, at) => [`p_${name}`, byClass[at]])),
        labels: answers.map((probabilities) => answerOf(model, probabilities).label),
      });
      written.push({
        image: tiles[0].path,
        label,
        probability: means[classes.indexOf(label)],
        explained,
        ...files,
      });
    }
    if (written.length === 0) refuseIfAny(damage);
    job.note(...leftOutWarnings(damage));
    return written;
  });
}

async function probabilitiesOf(
  job: Job,
  predictor: Predicting,
  tiles: ImageSource[],
  preprocessing: ViewPreprocessing,
): Promise<number[][] | { problem: string }> {
  const onProgress = job.progress("Explaining tiles");
  const answers: number[][] = [];
  const batch: Picture[] = [];
  const views = { names: ["evaluation" as const], preprocessing };
  for await (const { index, answer } of readInOrder(job.platform, tiles, { views })) {
    if ("problem" in answer!) return answer;
    if (batch.push(answer!.pictures[0]) < PREDICTION_BATCH && index + 1 < tiles.length) continue;
    const predictions = await predictor.predict(batch.splice(0), (picture) => picture);
    answers.push(...predictions.map(({ probabilities }) => probabilities));
    onProgress(answers.length, tiles.length);
  }
  return answers;
}
