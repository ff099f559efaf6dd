import { z } from "zod";
import {
  type Dataset,
  type Modality,
  type Sample,
  type ViewPreprocessing,
  imageName,
} from "../data/dataset.js";
import { nameKey } from "../data/labels.js";
import { readInOrder } from "../data/images/in-order.js";
import { InputError, option } from "../errors.js";
import { preprocessingOf } from "../evaluate/classifier.js";
import { predictedClass } from "../evaluate/decision.js";
import { EnsembleExplainer } from "../evaluate/ensemble-explainer.js";
import { drawHeatMap, isFlat } from "../evaluate/heat-map-overlay.js";
import { givenOnly } from "../models/covariates.js";
import { counted, quoted, someOf } from "../phrases.js";
import { isMapIn, mapPath, mapsAt, mapStems } from "./folders/heat-map-files.js";
import { modelsIn, readClassifiers } from "./folders/report-records.js";
import { HEAT_MAP } from "./outputs/kinds.js";
import { type Output, outputOptions, Outputs } from "./outputs/outputs.js";
import type { Platform } from "./platform.js";
import { openDataset, readingOptions, sourceOf } from "./steps/data.js";
import { deviceOptions, forInference, onDevice } from "./steps/device.js";
import { explainCases } from "./steps/explain-cases.js";
import { explainSlides } from "./steps/explain-slides.js";
import { checkOptions, Job, jobOptions, pathOption, pathsOption } from "./steps/job.js";
import { modelReadingOptions, readingFor, refuseWholeFrames } from "./steps/model-reading.js";
import { slideOutputs } from "./steps/slide-maps.js";

export const explainOptions = z.strictObject({
  /** A model's or a run's folder, `hf:OWNER/NAME`, or a study or one of its variants, whose folds explain together. */
  model: pathOption,
  /** Files or folders, or manifests. */
  images: pathsOption,
  out: pathOption.meta({ value: "folder", help: "where the heat maps go" }),
  ...outputOptions,
  class: z
    .string()
    .optional()
    .meta({ value: "name", help: "the class that Grad-CAM explains; by default, the one predicted" }),
  ...modelReadingOptions,
  ...readingOptions,
  ...deviceOptions,
  ...jobOptions,
});

export type ExplainOptions = z.input<typeof explainOptions>;
type Request = z.output<typeof explainOptions> & { modality: Modality };

export interface WrittenHeatMap {
  image: string;
  /** When a film's frame appears, in seconds from the first. */
  time?: number;
  /** The class predicted, and its probability. */
  label: string;
  probability: number;
  /** The class that the map is about. An attention map has none, and so "". */
  explained: string;
  heatMap: string;
  /** Of a slide: its tiles and their figures, for QuPath. */
  geoJson?: string;
  /** Of a case: a sheet of what each of its items adds. `heatMap` is then its most telling items, or a timeline. */
  items?: string;
}

/** Draws attention maps and Grad-CAM over images, as PNG files. Of a case, it shows the most telling items. */
export async function explain(platform: Platform, given: ExplainOptions): Promise<WrittenHeatMap[]> {
  const checked = checkOptions(explainOptions, given);
  const outputs = new Outputs(platform, checked);
  const job = new Job(outputs.platform, checked);
  const stored = await readClassifiers(job, await modelsIn(platform, checked.model));
  if (stored[0].covariates)
    job.status("Explaining the answer of the images alone, without the clinical values.");
  const models = stored.map((each) => givenOnly("images", each));
  const [model] = models;
  const options = await readingFor(job, model, checked, checked.images);
  const preprocessing = preprocessingOf(model);
  const classIndex = options.class === undefined ? undefined : indexOfClass(options.class, model.classes);
  await platform.storage.list(options.out).catch((cause: Error) => {
    throw new InputError(`${option("out", options.out)} cannot be made a folder. Choose another.`, { cause });
  });
  if (model.pooling)
    return explainCases(job, models, sourceOf({ ...options, data: options.images }), {
      ...options,
      outputs,
      classIndex,
    });
  const dataset = await openInputs(job, outputs, preprocessing, options);
  try {
    const samples = dataset.samples.filter(({ items }) => !items);
    refuseWholeFrames(model.reading, samples, options);
    const images = dataset.samples.map((sample) => sample[options.modality]!);
    const allStems = mapStems(platform.paths, images, options.out);
    const stems = allStems.filter((_, at) => !dataset.samples[at].items);
    const slides = dataset.samples.flatMap(({ items }, at) =>
      items ? { tiles: items, stem: allStems[at] } : [],
    );
    await outputs.claim([
      ...(await mapsAt(platform, stems)).map(mapAt),
      ...slides.flatMap(({ stem }) => slideOutputs(stem)),
    ]);
    return await onDevice(job, forInference(options), async (device) => {
      const ofSlides =
        slides.length > 0 ? await explainSlides(job, device, models, slides, { outputs, classIndex }) : [];
      if (samples.length === 0) return ofSlides;
      const explainer = await EnsembleExplainer.load(device, models);
      const drawing = { ...options, outputs, stems, preprocessing, classIndex };
      const maps = writeMaps(job, explainer, { ...dataset, samples }, drawing);
      return [...(await maps.finally(() => explainer.dispose())), ...ofSlides];
    });
  } finally {
    await dataset.close();
  }
}

function indexOfClass(name: string, classes: string[]): number {
  const index = classes.includes(name) ? classes.indexOf(name) : classes.map(nameKey).indexOf(nameKey(name));
  if (index >= 0) return index;
  throw new InputError(
    `${option("class", quoted(name))} is not one of the model's: ${classes.map(quoted).join(", ")}.`,
  );
}

function mapAt(path: string): Output {
  return { path, kind: HEAT_MAP, option: "out" };
}

async function openInputs(
  job: Job,
  outputs: Outputs,
  preprocessing: ViewPreprocessing,
  request: Request,
): Promise<Dataset> {
  const { images, modality, out } = request;
  const source = sourceOf({ ...request, data: images });
  const dataset = await openDataset(job, source, {
    preprocessing,
    views: ["evaluation"],
    modalities: [modality],
    unlabelled: true,
    keepsSlidesWhole: true,
  });
  const samples: Sample[] = [];
  for (const sample of dataset.samples) {
    const { path } = sample.image;
    // Where `out` lies among the images, the maps of an earlier time do too.
    if (isMapIn(job.platform.paths, out, path) && (await outputs.isEarlier(mapAt(path))))
      outputs.inputs.passOver(path);
    else samples.push(sample);
  }
  job.note(...dataset.warnings);
  if (samples.length > 0) return { ...dataset, samples };
  await dataset.close();
  if (dataset.samples.length === 0) throw new InputError("No image is left to explain.");
  throw new InputError(`Those images are all heat maps in ${option("out", out)}. Give the original images.`);
}

interface Drawing extends Request {
  outputs: Outputs;
  /** Where each sample's maps go. */
  stems: string[];
  preprocessing: ViewPreprocessing;
  classIndex?: number;
}

async function writeMaps(
  job: Job,
  explainer: EnsembleExplainer,
  dataset: Dataset,
  { modality, outputs, stems, preprocessing, classIndex }: Drawing,
): Promise<WrittenHeatMap[]> {
  const { platform } = job;
  const { classes } = explainer;
  const sources = dataset.samples.map((sample) => sample[modality]!);
  const onProgress = job.progress("Explaining");
  const written: WrittenHeatMap[] = [];
  const flat: string[] = [];
  // A data set keeps only its views, and the maps are drawn over the whole image, or the whole tile.
  const wholes = sources.map((source) => (source.isTile ? source : { ...source, box: undefined }));
  for await (const { index, answer } of readInOrder(platform, wholes)) {
    if ("problem" in answer!) throw new InputError(answer.problem);
    const [original] = answer!.pictures;
    const [image, { time, isTile }] = [imageName(sources[index]), sources[index]];
    const box = isTile ? undefined : sources[index].box;
    const view = await dataset.picture(dataset.samples[index], modality, "evaluation");
    const { probabilities, maps } = await explainer.explain(view, classIndex);
    const predicted = predictedClass({ probabilities, rule: explainer.rule });
    for (const map of maps) {
      const heatMap = mapPath(stems[index], map);
      const png = await platform.encodeImage(drawHeatMap(original, map, preprocessing, box), "png");
      await outputs.write(mapAt(heatMap), png);
      if (isFlat(map)) flat.push(heatMap);
      const explained = map.method === "attention" ? "" : classes[classIndex ?? predicted];
      written.push({
        image,
        label: classes[predicted],
        probability: probabilities[predicted],
        explained,
        heatMap,
        ...(time !== undefined && { time }),
      });
    }
    onProgress(index + 1, sources.length);
  }
  if (flat.length > 0)
    job.note(`no place stands out in ${counted(flat.length, "map")}, drawn all cold: ${someOf(flat)}.`);
  return written;
}
