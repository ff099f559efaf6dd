// What `explain` does with a pooled model. Each case gets a sheet of its items' evidence and a picture of the most
// telling ones, each of its videos a timeline, and each of its slides a heat map.
import { stringify } from "csv-stringify/browser/esm/sync";
import { imageName, type ImageSource, type Sample } from "../../data/dataset.js";
import { contactSheet } from "../../data/images/contact-sheet.js";
import { refuseIfAny } from "../../data/inspect.js";
import { whitePicture } from "../../data/slides/slide.js";
import { predictedClass, ruleOf } from "../../evaluate/decision.js";
import { classToMap, heatsOf } from "../../evaluate/slide-map.js";
import type { StoredModel } from "../../models/stored.js";
import type { DataSource } from "../../records/source.js";
import type { WrittenHeatMap } from "../explain.js";
import { mapStems } from "../folders/heat-map-files.js";
import { CONTACT_SHEET, ITEM_EVIDENCE, TIMELINE, TIMELINE_MARK } from "../outputs/kinds.js";
import type { Output, Outputs } from "../outputs/outputs.js";
import { listCases } from "./case-data.js";
import { answerSoundCases } from "./damaged-slides.js";
import { forInference, onDevice, type DeviceRequest } from "./device.js";
import type { Job } from "./job.js";
import { ensembleOf } from "./scoring.js";
import { slideOutputs, writeSlideMaps } from "./slide-maps.js";
import {
  byFile,
  mostTellingFirst,
  timelineOf,
  weighItems,
  withPictures,
  type WeighedItem,
} from "./telling-items.js";

const SHOWN = { count: 12, side: 192 };
const COLUMNS = 6;

interface Request extends DeviceRequest {
  out: string;
  outputs: Outputs;
  /** The class to explain, if not the one predicted. */
  classIndex?: number;
}

export async function explainCases(
  job: Job,
  models: StoredModel[],
  source: DataSource,
  request: Request,
): Promise<WrittenHeatMap[]> {
  const { outputs, classIndex } = request;
  const entries = await listCases(job, models[0], source, { skipsDamagedSlides: true });
  refuseIfAny(entries.flatMap(({ problems }) => problems));
  const samples = entries.map(({ sample }) => sample);
  const stemOf = stemsFor(job, samples, request.out);
  await outputs.claim(
    samples.flatMap(({ image, items }) => {
      const { videos, slides } = byFile(items!.map((item) => ({ item, evidence: 0 })));
      return [
        ...Object.values(caseOutputs(stemOf(image))),
        ...videos.map(([{ item }]) => timelineOutput(stemOf(item))),
        ...slides.flatMap(([{ item }]) => slideOutputs(stemOf(item))),
      ];
    }),
  );
  const ensemble = ensembleOf(models);
  const [{ classes }, rule] = [ensemble, ruleOf(ensemble)];
  return onDevice(job, forInference(request), async (device) => {
    const written: WrittenHeatMap[] = [];
    const bench = { device, reader: job.platform, onProgress: job.progress("Explaining") };
    const onDamage = (warnings: string[]): void => job.note(...warnings);
    for await (const { sample, answer } of answerSoundCases(bench, models, samples, onDamage)) {
      const { image, items } = sample;
      const predicted = predictedClass({ ...answer, rule });
      const shown = classIndex ?? (items![0].isTile ? classToMap(ensemble) : undefined) ?? predicted;
      const explained = classes[shown];
      const weighed = await weighItems(items!, answer, shown);
      const files = await writeCase(job, outputs, { image, weighed, explained, stemOf });
      const answered = { label: classes[predicted], probability: answer.probabilities[predicted], explained };
      written.push(...files.map((each) => ({ image: image.path, ...answered, ...each })));
    }
    return written;
  });
}

/** Where the names of the files start, for each case and for each video or slide in one. */
function stemsFor({ platform }: Job, samples: Sample[], out: string): (source: ImageSource) => string {
  const films = samples.flatMap(({ items }) =>
    items!.filter(({ isTile, time }) => isTile ?? time !== undefined),
  );
  const own = new Set(samples.map(({ image }) => image.path));
  const others = [...new Set(films.map(({ path }) => path))].filter((path) => !own.has(path));
  // Cases whose files lie in one folder are told apart by their groups.
  const isShared = own.size < samples.length;
  const names = samples.map(({ image, group }) =>
    isShared ? `${image.path}/${group.replace(/[^\p{L}\p{N}_-]/gu, "-")}` : image.path,
  );
  const stems = mapStems(
    platform.paths,
    [...names, ...others].map((path) => ({ path })),
    out,
  );
  const byPath = new Map(
    [...samples.map(({ image }) => image.path), ...others].map((path, at) => [path, stems[at]]),
  );
  const byCase = new Map(samples.map(({ image }, at) => [image, stems[at]]));
  return (source) => byCase.get(source) ?? byPath.get(source.path)!;
}

function caseOutputs(stem: string): Record<"sheet" | "picture", Output> {
  return {
    sheet: { path: `${stem}.items.csv`, kind: ITEM_EVIDENCE, option: "out" },
    picture: { path: `${stem}.items.png`, kind: CONTACT_SHEET, option: "out" },
  };
}

function timelineOutput(stem: string): Output {
  return { path: `${stem}.timeline.svg`, kind: TIMELINE, option: "out" };
}

/** Gives a row for each picture that it writes. */
async function writeCase(
  job: Job,
  outputs: Outputs,
  {
    image,
    weighed,
    explained,
    stemOf,
  }: {
    image: ImageSource;
    weighed: WeighedItem[];
    explained: string;
    stemOf(this: void, source: ImageSource): string;
  },
): Promise<Pick<WrittenHeatMap, "heatMap" | "geoJson" | "items">[]> {
  const { platform } = job;
  const [{ sheet, picture }, ranked] = [caseOutputs(stemOf(image)), mostTellingFirst(weighed)];
  await outputs.write(sheet, evidenceSheet(ranked));
  const files: { heatMap: string; geoJson?: string }[] = [];

  const pictures = (await withPictures(platform, ranked, SHOWN)).map((each) => each.picture);
  // A contact sheet is known again by having at least two columns.
  if (pictures.length === 1) pictures.push(whitePicture({ width: SHOWN.side, height: SHOWN.side }));
  if (pictures.length > 0) {
    const rows = [pictures.slice(0, COLUMNS), pictures.slice(COLUMNS)].filter(({ length }) => length > 0);
    await outputs.write(picture, await platform.encodeImage(contactSheet(rows), "png"));
    files.push({ heatMap: picture.path });
  }
  const { videos, slides } = byFile(weighed);
  for (const frames of videos) {
    // Loaded here, so that other jobs need not wait for the plotting library.
    const { timelineFigure } = await import("../../report/timeline.js");
    const { source } = timelineFigure(timelineOf(frames), `Evidence for “${explained}”`, {
      width: 640,
      height: 220,
    }).file;
    const output = timelineOutput(stemOf(frames[0].item));
    await outputs.write(output, `${source.trim()}\n${TIMELINE_MARK}`);
    files.push({ heatMap: output.path });
  }
  for (const tiles of slides) {
    const evidence = tiles.map((each) => each.evidence);
    const attention = tiles.flatMap((each) => each.attention ?? []);
    const measurements = { evidence, ...(attention.length > 0 && { attention }) };
    const values = { heats: heatsOf(evidence), measurements };
    files.push(
      await writeSlideMaps(
        job,
        outputs,
        stemOf(tiles[0].item),
        tiles.map(({ item }) => item),
        values,
      ),
    );
  }
  return (files.length > 0 ? files : [{ heatMap: "" }]).map((each) => ({ ...each, items: sheet.path }));
}

function evidenceSheet(ranked: WeighedItem[]): string {
  const rows = ranked.map(({ item, evidence, attention }, at) => [
    at + 1,
    imageName(item),
    evidence,
    attention,
    item.time,
  ]);
  // Text that a spreadsheet would take for a formula gets a mark in front, and a negative number does not.
  const number = (value: number): { value: string; escape_formulas: boolean } => ({
    value: String(Number(value.toPrecision(7))),
    escape_formulas: false,
  });
  return stringify([["rank", "item", "evidence", "attention", "time"], ...rows], {
    escape_formulas: true,
    cast: { number },
  });
}
