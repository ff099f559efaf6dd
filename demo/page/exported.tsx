// The script of the file that `lumengrad export` writes. The model follows it, in elements of its own.
import "../worker/no-eval.js";
import { render } from "preact";
import type { StoredModel } from "../../src/models/stored.js";
import { CUT_SHORT, embeddedModel } from "./embedded-model.js";
import { engine } from "./engine.js";
import { PageNotices, setUpFrame } from "./frame.js";
import { addImages, switchModel } from "./predict/predictions.js";
import { ModelLine, Predictor } from "./predict/predictor.js";

setUpFrame();
switchModel(async () => {
  const model = await embeddedModel<Omit<StoredModel, "weights">>();
  if (!model) throw new Error(CUT_SHORT);
  return engine.openPackedModel(model.description, model.blob);
});
render(
  <>
    <PageNotices />
    <ModelLine />
    <Predictor onFiles={addImages} />
  </>,
  document.getElementById("predict")!,
);
