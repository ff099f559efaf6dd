import { splitPath } from "../../src/data/sources/files.js";
import type { PageStart } from "../../src/workflows/page.js";
import type { PickedFile } from "../worker/picked-files.js";
import { setUpBenchmark } from "./benchmark-view.js";
import { byId } from "./dom.js";
import { embeddedModel } from "./embedded-model.js";
import { introduce, startEngine, startWorker } from "./engine.js";
import { reportingTo } from "./messages.js";
import { onPick } from "./picking.js";
import { PredictView } from "./predict-view.js";
import { TrainView } from "./train/train-view.js";

const VIEWS = ["train", "predict", "benchmark"];

function showView(): void {
  const current = VIEWS.find((name) => location.hash === `#${name}`) ?? VIEWS[0];
  for (const name of VIEWS) {
    byId(name).hidden = name !== current;
    document.querySelector(`nav [href="#${name}"]`)!.ariaCurrent = name === current ? "page" : null;
  }
}

function holdsModel(files: PickedFile[]): boolean {
  const isArchive = files.length === 1 && /\.zip$/i.test(files[0].path);
  return isArchive || files.some(({ path }) => splitPath(path)[1] === "model.safetensors");
}

const predictor = startEngine();

const predictView: PredictView = new PredictView(predictor, (files) =>
  holdsModel(files) ? openModel(files) : predictView.add(files),
);
function openModel(files: PickedFile[]): Promise<void> {
  return predictView.useModel(() => predictor.openModel(files));
}
const predicting = reportingTo("predict-error");
for (const id of ["model-folder", "model-files"]) onPick(id, predicting(openModel));

const trainView = new TrainView(
  startWorker("jobs-worker"),
  predicting(async (model, images) => {
    location.hash = "predict";
    if (images) await predictView.clear();
    await Promise.all([openModel(model), images && predictView.add(images)]);
  }),
);

setUpBenchmark();
showView();
addEventListener("hashchange", showView);
reportingTo("page-error")(async () => {
  const [adapter, start] = await Promise.all([introduce(predictor), embeddedModel<PageStart>(predictor)]);
  await trainView.open(start, adapter);
})();
