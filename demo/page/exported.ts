// The script of the file that `lumengrad export` writes. The model follows it, in elements of its own.
import type { StoredModel } from "../../src/models/stored.js";
import type { ModelFacts } from "../worker/predicting.js";
import { CUT_SHORT, embeddedModel } from "./embedded-model.js";
import { introduce, startEngine } from "./engine.js";
import { reportingTo } from "./messages.js";
import { PredictView } from "./predict-view.js";

const engine = startEngine();
const view = new PredictView(engine);

async function unpackModel(): Promise<ModelFacts> {
  const model = await embeddedModel<Omit<StoredModel, "weights">>(engine);
  if (!model) throw new Error(CUT_SHORT);
  return engine.openPackedModel(model.description, model.blob);
}

reportingTo("page-error")(() => Promise.all([view.useModel(unpackModel), introduce(engine)]))();
