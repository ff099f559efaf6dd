// The script of the file that `lumengrad export` writes. The model follows it, in elements of its own.
import type { StoredModel } from "../../src/models/stored.js";
import type { ModelFacts } from "../worker/predicting.js";
import { introduce, startEngine } from "./engine.js";
import { reportingTo } from "./messages.js";
import { PredictView } from "./predict-view.js";

const engine = startEngine();
const view = new PredictView(engine);
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

async function unpackModel(): Promise<ModelFacts> {
  await parsed;
  // The description comes last, so a file that has it whole has all its weights.
  const description = document.getElementById("model")?.textContent;
  if (!description?.endsWith("}")) throw new Error("This file is cut short. Copy it or export it again.");
  const parts: Blob[] = [];
  for (const part of document.querySelectorAll(".weights")) {
    parts.push(await engine.fromBase64(part.textContent));
    part.remove();
  }
  return engine.openPackedModel(JSON.parse(description) as Omit<StoredModel, "weights">, new Blob(parts));
}

reportingTo("page-error")(() => Promise.all([view.useModel(unpackModel), introduce(engine)]))();
