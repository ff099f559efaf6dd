// What a report needs a model or the images for, beside its scores: features, heat maps and small pictures.
import { distinct, groupBy } from "../../collections.js";
import { imageName, type ImageSource, type Modality, type Picture, type Sample } from "../../data/dataset.js";
import { classIndices } from "../../data/labels.js";
import { readPicture } from "../../data/images/prepare.js";
import { resample } from "../../data/images/resample.js";
import { evaluationView } from "../../data/images/views.js";
import { isFeatureFile } from "../../data/slides/names.js";
import { InputError } from "../../errors.js";
import { preprocessingOf } from "../../evaluate/classifier.js";
import { predictedClass } from "../../evaluate/decision.js";
import { EnsembleExplainer } from "../../evaluate/ensemble-explainer.js";
import { drawHeatMap, isFlat } from "../../evaluate/heat-map-overlay.js";
import { titleOf } from "../../evaluate/heat-maps.js";
import { heatsOf } from "../../evaluate/slide-map.js";
import { Random } from "../../random.js";
import { mistakesAmong } from "../../report/csv-tables.js";
import { embed, mostPointsIn } from "../../report/embedding.js";
import type { CloseUp, Example, ExplainedCase, Review } from "../../report/findings.js";
import { labelDoubts } from "../../study/label-doubts.js";
import type { OutOfFold } from "../../study/results.js";
import type { Platform } from "../platform.js";
import { answerCases } from "./case-answers.js";
import { predictFiles, type Bench, type ScoredModel } from "./scoring.js";
import { drawSlideMap } from "./slide-maps.js";
import { byFile, mostTellingFirst, timelineOf, weighItems, withPictures } from "./telling-items.js";

/** A model for each fold, and the samples that predictions refer to by index. */
export interface Subject extends Bench {
  models: ScoredModel[];
  samples: Sample[];
  classes: string[];
  images: boolean;
}

const EXAMPLES = 4;
const MISTAKES = 6;
const MISTAKEN_CASES = 3;
const TELLING_ITEMS = { count: 6, side: 128 };
const DOUBTS = 12;
const PICTURE_SIDE = 256;

/** Each fold is shown by its own model. Every variant of a study draws the same samples. */
export async function closeUpOf(subject: Subject, predictions: OutOfFold[]): Promise<CloseUp> {
  const { models, samples, images } = subject;
  const folds = [...groupBy(new Random("report").shuffled(predictions), ({ fold }) => fold)].sort(
    ([a], [b]) => a - b,
  );
  const chosen = images ? chooseExamples(folds.map(([, members]) => members)) : [];
  // A case has no heat map to show beside its mistake, so the worst are explained here.
  if (images && models[0].pooling)
    chosen.push(
      ...mistakesAmong(predictions)
        .slice(0, MISTAKEN_CASES)
        .filter((each) => !chosen.includes(each)),
    );
  const modalities: Modality[] = subject.modality === "paired" ? ["paired"] : ["image", "paired"];

  const closeUp: CloseUp = { embedding: [], examples: [] };
  for (const [fold, members] of folds) {
    const model = models[fold - 1];
    const drawn = members.slice(0, mostPointsIn(folds.length));
    const outputs = await predictFiles(
      subject,
      [model],
      drawn.map(({ sample }) => samples[sample]),
    );
    const points = embed(outputs.map(({ features }) => features));
    closeUp.embedding.push(...drawn.map((prediction, at) => ({ prediction, ...points[at] })));
    const own = chosen.filter((each) => each.fold === fold);
    if (own.length === 0) continue;
    if (model.pooling) (closeUp.cases ??= []).push(...(await explainCases(subject, model, own)));
    else closeUp.examples.push(...(await explain(subject, [model], own, modalities)));
  }
  closeUp.cases?.sort((a, b) => a.prediction.label - b.prediction.label);
  closeUp.examples.sort((a, b) => a.prediction.label - b.prediction.label);
  return closeUp;
}

/** Each is explained by what predicted it: all the models `together`, or else its own fold's. */
export async function worstMistakes(
  subject: Subject,
  predictions: OutOfFold[],
  together: boolean,
): Promise<Example[]> {
  const worst = mistakesAmong(predictions).slice(0, MISTAKES);
  if (!subject.images || subject.models[0].pooling)
    return worst.map((prediction) => ({ prediction, sides: [] }));
  const examples: Example[] = [];
  for (const [fold, own] of groupBy(worst, ({ fold }) => fold)) {
    const models = together ? subject.models : [subject.models[fold - 1]];
    examples.push(...(await explain(subject, models, own, [subject.modality])));
  }
  return examples.sort((a, b) => worst.indexOf(a.prediction) - worst.indexOf(b.prediction));
}

/** `predictions` are those of every variant and seed. */
export async function reviewOf(
  { job, samples, modality, images }: Subject,
  predictions: OutOfFold[],
): Promise<Review> {
  const doubts = labelDoubts(predictions);
  const shown: Review["shown"] = doubts
    .filter((each) => each.suggested !== each.prediction.label)
    .slice(0, DOUBTS)
    .map((each) => ({ ...each }));
  for (const each of images ? shown : []) {
    const sample = samples[each.prediction.sample];
    const source = sample.items?.[0] ?? sample[modality]!;
    if (isFeatureFile(source.path)) continue;
    each.picture = await dataUrl(job.platform, small(await readPicture(job.platform, source)));
  }
  return { doubts, shown };
}

/** Takes the folds in turn, each time for the class shown least, until every fold and up to 8 classes have one. */
function chooseExamples(folds: OutOfFold[][]): OutOfFold[] {
  const classes = distinct(folds.flat().map(({ label }) => label)).length;
  const count = Math.max(EXAMPLES, folds.length, Math.min(classes, 2 * EXAMPLES));
  const chosen: OutOfFold[] = [];
  const shown = ({ label }: OutOfFold): number => chosen.filter((each) => each.label === label).length;
  for (let turn = 0; turn < count; turn++) {
    const left = folds[turn % folds.length].filter((each) => !chosen.includes(each));
    chosen.push(...left.sort((a, b) => shown(a) - shown(b)).slice(0, 1));
  }
  return chosen;
}

async function explain(
  bench: Subject,
  models: ScoredModel[],
  predictions: OutOfFold[],
  modalities: Modality[],
): Promise<Example[]> {
  const [model] = models;
  const { platform } = bench.job;
  const preprocessing = preprocessingOf(model);
  const merge = model.merged?.merge;
  // A head kept from the starting model may order the classes its own way.
  const inScoredClasses = (own: number[]): number[] =>
    merge?.probabilities(own, model.classes) ??
    classIndices(bench.classes, model.classes).map((at) => own[at]);
  const explainer = await EnsembleExplainer.load(bench.device, models);

  const sideOf = async (
    modality: Modality,
    source: ImageSource,
    { rule }: OutOfFold,
  ): Promise<Example["sides"][number]> => {
    const original = await readPicture(platform, source);
    const view = evaluationView(original, preprocessing);
    const first = await explainer.explain(view);
    const probabilities = inScoredClasses(first.probabilities);
    const part = merge?.chiefPart(
      predictedClass({ probabilities, rule }),
      first.probabilities,
      model.classes,
    );
    const { maps } = part === undefined ? first : await explainer.explain(view, part);
    const picture = small(original);
    const drawn = [];
    for (const map of maps)
      drawn.push({
        title: titleOf(map),
        flat: isFlat(map),
        picture: await dataUrl(platform, drawHeatMap(picture, map, preprocessing)),
      });
    return {
      modality,
      picture: await dataUrl(platform, picture),
      probabilities,
      maps: drawn,
    };
  };
  try {
    const examples = predictions.map((prediction): Example => ({ prediction, sides: [] }));
    for (const { prediction, sides } of examples) {
      for (const modality of modalities) {
        const source = bench.samples[prediction.sample][modality];
        if (source) sides.push(await sideOf(modality, source, prediction));
      }
    }
    return examples;
  } finally {
    explainer.dispose();
  }
}

async function explainCases(
  subject: Subject,
  model: ScoredModel,
  predictions: OutOfFold[],
): Promise<ExplainedCase[]> {
  const { job, device, features } = subject;
  const { platform } = job;
  const samples = predictions.map(({ sample }) => subject.samples[sample]);
  const bench = { device, reader: platform, features, onProgress: job.progress("Explaining") };
  const explained: ExplainedCase[] = [];
  for await (const answer of answerCases(bench, [model], samples)) {
    if ("problem" in answer) throw new InputError(answer.problem);
    const [prediction, { items }] = [predictions[explained.length], samples[explained.length]];
    const predicted = predictedClass(prediction);
    const explains =
      model.merged?.merge.chiefPart(predicted, answer.probabilities, model.classes) ?? predicted;
    const weighed = await weighItems(items!, answer, explains);
    const ranked = mostTellingFirst(weighed);
    const shown: ExplainedCase["items"] = [];
    for (const { item, picture, ...weights } of await withPictures(platform, ranked, TELLING_ITEMS))
      shown.push({ name: imageName(item), picture: await dataUrl(platform, picture), ...weights });
    // Of several videos or slides, the one with the most telling item stands for the case.
    const {
      videos: [frames],
      slides: [tiles],
    } = byFile(ranked);
    const heats = tiles && heatsOf(tiles.map(({ evidence }) => evidence));
    const map =
      tiles &&
      (await drawSlideMap(
        platform,
        tiles.map(({ item }) => item),
        heats,
        2 * PICTURE_SIDE,
      ));
    explained.push({
      prediction,
      size: weighed.length,
      items: shown,
      ...(frames && { timeline: timelineOf(frames) }),
      ...(map && { slideMap: await dataUrl(platform, map.picture) }),
    });
  }
  return explained;
}

function small(picture: Picture): Picture {
  const scale = PICTURE_SIDE / Math.max(picture.width, picture.height);
  const [width, height] = [picture.width, picture.height].map((side) =>
    Math.max(1, Math.round(side * scale)),
  );
  return resample(picture, { width, height }, "bicubic");
}

/** Encoded from the pixels, so that none of the file's metadata comes along. */
async function dataUrl(platform: Platform, picture: Picture): Promise<string> {
  return `data:image/jpeg;base64,${platform.base64(await platform.encodeImage(picture, "jpeg"))}`;
}
