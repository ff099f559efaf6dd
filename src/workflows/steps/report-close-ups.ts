// What a report needs a model or the images for: predictions, features, heat maps and small pictures.
import { groupBy } from "../../collections.js";
import type { ImageSource, Modality, Picture, Sample } from "../../data/dataset.js";
import { ImageCache } from "../../data/images/image-cache.js";
import { classIndices } from "../../data/labels.js";
import { readPicture } from "../../data/images/prepare.js";
import { resample } from "../../data/images/resample.js";
import { evaluationView } from "../../data/images/views.js";
import { InputError } from "../../errors.js";
import { Classifier, framingOf } from "../../evaluate/classifier.js";
import { drawHeatMap, isFlat } from "../../evaluate/heat-map-overlay.js";
import { Explainer, titleOf } from "../../evaluate/heat-maps.js";
import type { Prediction } from "../../evaluate/predictor.js";
import type { Device } from "../../gpu/device.js";
import type { StoredModel } from "../../models/stored.js";
import { Random } from "../../random.js";
import { mistakesAmong } from "../../report/csv-tables.js";
import { embed, MOST_POINTS } from "../../report/embedding.js";
import type { CloseUp, Example } from "../../report/findings.js";
import type { OutOfFold } from "../../study/results.js";
import type { Platform } from "../platform.js";
import { newLoader } from "./data.js";
import type { Job } from "./job.js";

/** A model, and the samples that predictions refer to by index. */
export interface Bench {
  job: Job;
  device: Device;
  model: StoredModel;
  modality: Modality;
  samples: Sample[];
  images: boolean;
}

const EXAMPLES = 4;
const MISTAKES = 6;
const PICTURE_SIDE = 256;

/** As if the samples were the one fold of a study. */
export async function predictAll(bench: Bench, variant: string): Promise<OutOfFold[]> {
  const { samples, model, modality } = bench;
  const labels = classIndices(
    samples.map(({ label }) => label),
    model.classes,
  );
  return (await predict(bench, samples)).map(({ probabilities }, sample) => {
    const { group, [modality]: source } = samples[sample];
    return { variant, fold: 1, sample, image: source!.path, group, label: labels[sample], probabilities };
  });
}

/** The bench's model is the first fold's. Every variant of a study draws the same samples. */
export async function closeUpOf(bench: Bench, predictions: OutOfFold[], classes: string[]): Promise<CloseUp> {
  const { platform } = bench.job;
  const drawn = new Random("report")
    .shuffled(predictions.filter(({ fold }) => fold === 1))
    .slice(0, MOST_POINTS);
  const outputs = await predict(
    bench,
    drawn.map(({ sample }) => bench.samples[sample]),
  );
  const places = embed(outputs.map(({ features }) => features));

  const mistakes: CloseUp["mistakes"] = [];
  for (const prediction of mistakesAmong(predictions).slice(0, MISTAKES)) {
    const source = bench.samples[prediction.sample][bench.modality]!;
    mistakes.push({
      prediction,
      picture: bench.images ? await dataUrl(platform, small(await readPicture(platform, source))) : undefined,
    });
  }
  return {
    embedding: drawn.map((prediction, at) => ({ prediction, ...places[at] })),
    examples: bench.images ? await explain(bench, fromEachClass(drawn), classes) : [],
    mistakes,
  };
}

async function predict({ job, device, model, modality }: Bench, samples: Sample[]): Promise<Prediction[]> {
  const sources = samples.map((sample) => sample[modality]!);
  const images = new ImageCache(newLoader(job.platform), {
    framing: framingOf(model),
    views: ["evaluation"],
  });
  const classifier = await Classifier.load(device, model);
  try {
    await images.load(sources);
    const [problem] = sources.flatMap((source) => images.problemWith(source) ?? []);
    if (problem) throw new InputError(problem);
    return await classifier.predictor.predict(
      sources,
      (source) => images.picture(source, "evaluation"),
      job.progress("Predicting"),
    );
  } finally {
    classifier.dispose();
    images.close();
  }
}

/** As many of each class, and at least one, up to twice the usual number in all. */
function fromEachClass(predictions: OutOfFold[]): OutOfFold[] {
  const classes = [...groupBy(predictions, ({ label }) => label).values()].slice(0, 2 * EXAMPLES);
  const each = Math.max(1, Math.floor(EXAMPLES / classes.length));
  return classes.flatMap((members) => members.slice(0, each)).sort((a, b) => a.label - b.label);
}

async function explain(bench: Bench, predictions: OutOfFold[], classes: string[]): Promise<Example[]> {
  const { platform } = bench.job;
  const framing = framingOf(bench.model);
  // A head kept from the starting model may order the classes its own way.
  const order = classIndices(classes, bench.model.classes);
  const explainer = await Explainer.load(bench.device, bench.model);

  const sideOf = async (modality: Modality, source: ImageSource): Promise<Example["sides"][number]> => {
    const original = await readPicture(platform, source);
    const [{ probabilities, maps }] = await explainer.explain([evaluationView(original, framing)]);
    const picture = small(original);
    const drawn = [];
    for (const map of maps)
      drawn.push({
        title: titleOf(map),
        flat: isFlat(map),
        picture: await dataUrl(platform, drawHeatMap(picture, map, framing)),
      });
    return {
      modality,
      picture: await dataUrl(platform, picture),
      probabilities: order.map((at) => probabilities[at]),
      maps: drawn,
    };
  };
  try {
    const examples = predictions.map((prediction): Example => ({ prediction, sides: [] }));
    for (const { prediction, sides } of examples) {
      for (const modality of bench.modality === "paired"
        ? (["paired"] as const)
        : (["image", "paired"] as const)) {
        const source = bench.samples[prediction.sample][modality];
        if (source) sides.push(await sideOf(modality, source));
      }
    }
    return examples;
  } finally {
    explainer.dispose();
  }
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
