// How each kind of output is known again, by its content alone.
import { parseImageName, type Picture } from "../../data/dataset.js";
import { isContactSheet } from "../../data/images/contact-sheet.js";
import { mayBeFilm } from "../../data/sources/files.js";
import { sum } from "../../evaluate/cases.js";
import { NOT_SURE } from "../../evaluate/decision.js";
import { couldBeHeatMap } from "../../evaluate/heat-map-overlay.js";
import { GEOJSON_START } from "../../evaluate/slide-map.js";
import type { ExistingFile } from "./existing-file.js";
import type { OutputKind } from "./outputs.js";

/** The header of a PNG file in RGB, then at once its data, packed as `encodeImage` packs it. An editor's differs. */
const UNEDITED_PNG = /^89504e470d0a1a0a.{32}0802000000.{16}494441547801/;
/** ONNX's first two fields: the format's version, and who wrote the file. */
const OUR_ONNX = /^08..12096c756d656e67726164/;

const PREDICTED_COLUMNS =
  /^(image|group),label(,p_)+(,answer)?(,images|(,group)?(,box)?),error(,feature_\d+)*(,unlike,unlikeness|,unlike_images)?(,time)?$/;
const PREDICTED_KEYS =
  /^(image|time|group|label|probabilities|answer|images|box|error|features|unlike|unlikeness|unlikeImages)$/;
/** The most that a written probability is off by. */
const ROUNDING = 1e-5;

export const PREDICTIONS: OutputKind = {
  title: "an output of predict",
  recognises: (file) => isPredictionSheet(file, PREDICTED_COLUMNS) || isPredictedJson(file.text()),
};

export const SCORED_PREDICTIONS: OutputKind = {
  title: "a sheet of one model's scored predictions",
  recognises: (file) => isPredictionSheet(file, /^image,group,label,predicted(,p_)+(,answer)?(,time)?$/),
};

export const STUDY_PREDICTIONS: OutputKind = {
  title: "a sheet of a study's predictions",
  recognises: (file) =>
    isPredictionSheet(file, /^variant,fold,image,group,label,predicted(,p_)+(,answer)?(,seed)?(,time)?$/),
};

export const SCORES: OutputKind = {
  title: "a file of evaluate's scores",
  recognises: (file) => hasKeys(file.json(), ["confusion", "scored"]),
};

export const STUDY_METRICS: OutputKind = {
  title: "a study's metrics",
  recognises: (file) => hasKeys(file.json(), ["format", "variants", "comparisons"]),
};

export const PREDICTOR_PAGE: OutputKind = {
  title: "a page that predicts",
  recognises: (file) => isPageTitled(file, "Image classifier · lumengrad"),
};

export const TRAINER_PAGE: OutputKind = {
  title: "the page that trains",
  recognises: (file) => isPageTitled(file, "lumengrad"),
};

export const ONNX_MODEL: OutputKind = {
  title: "an ONNX export",
  recognises: (file) => OUR_ONNX.test(startInHex(file)),
};

export const CONTACT_SHEET: OutputKind = {
  title: "a contact sheet",
  recognises: (file) => isPngOf(file, isContactSheet),
};

export const HEAT_MAP: OutputKind = {
  title: "a heat map",
  recognises: (file) => isPngOf(file, couldBeHeatMap),
};

/** QuPath saves the file in its own way, so one that was annotated there is not taken for ours. */
export const TILES_GEOJSON: OutputKind = {
  title: "a slide's tiles",
  recognises: (file) => file.text().startsWith(GEOJSON_START),
};

export const ITEM_EVIDENCE: OutputKind = {
  title: "a sheet of a case's items",
  recognises: (file) =>
    file.text().startsWith("rank,item,evidence,attention,time\n") && file.rows().length > 1,
};

/** An editor that saves the figure again drops this last line. */
export const TIMELINE_MARK: string = "<!-- A video's timeline, by lumengrad. -->\n";

export const TIMELINE: OutputKind = {
  title: "a video's timeline",
  recognises: (file) => file.text().endsWith(TIMELINE_MARK),
};

/** `columns` has `p_` for each class. A user's own column may be named as one of ours is, so the cells count too. */
function isPredictionSheet(file: ExistingFile, columns: RegExp): boolean {
  const [header = [], ...rows] = file.rows();
  const headings = header.map(({ text }) => (text.startsWith("p_") ? "p_" : text));
  if (!columns.test(headings.join())) return false;
  const predicted = headings.includes("predicted") ? "predicted" : "label";
  return rows.every((row) => {
    const under = (heading: string): string[] =>
      row.filter((_, at) => headings[at] === heading).map(({ text }) => text);
    const probabilities = under("p_");
    const isUnread = probabilities.every((text) => text === "");
    const excess = Math.abs(sum(probabilities.map(parseFloat)) - 1);
    return (
      (isUnread || excess < probabilities.length * ROUNDING) &&
      under("time").every((time) => time === "" || mayBeFilm(parseImageName(under("image")[0] ?? "").path)) &&
      under("answer").every((answer) => answer === NOT_SURE || answer === under(predicted)[0])
    );
  });
}

/** By its lines, since a long or an interrupted list is not whole JSON. */
function isPredictedJson(text: string): boolean {
  const keys = Array.from(text.matchAll(/^ {4}"(.*?)": /gm), ([, key]) => key);
  return (
    text.startsWith("[\n  {\n") &&
    keys.includes("probabilities") &&
    keys.every((key) => PREDICTED_KEYS.test(key))
  );
}

function hasKeys(json: unknown, keys: string[]): boolean {
  return json instanceof Object && keys.every((key) => key in json);
}

function isPageTitled(file: ExistingFile, title: string): boolean {
  const text = file.text();
  return text.includes(`<title>${title}</title>`) && text.includes('<span class="wordmark">lumengrad</span>');
}

async function isPngOf(file: ExistingFile, looksRight: (picture: Picture) => boolean): Promise<boolean> {
  const picture = UNEDITED_PNG.test(startInHex(file)) && (await file.picture());
  return picture ? looksRight(picture) : false;
}

function startInHex({ start }: ExistingFile): string {
  return Array.from(start.subarray(0, 64), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
