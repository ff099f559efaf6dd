// The page's Predict view: the choice of a model, above the predictor.
import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { isZip, splitPath } from "../../../src/data/sources/files.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { engine, lacksGpu } from "../engine.js";
import { jobs } from "../train/activity.js";
import { hasModel, runs } from "../train/runs.js";
import { Button } from "../ui/controls.js";
import { PickButton } from "../ui/files.js";
import { addImages, switchModel } from "./predictions.js";
import { ModelLine, Predictor } from "./predictor.js";

/** The id of the run whose model is open, unless that came from files. */
const openRun = signal<string>();

export function predictWithRun({ id }: RunState): void {
  location.hash = "predict";
  open(() => jobs.modelFiles(id), id);
}

function open(filesOf: () => PickedFile[] | Promise<PickedFile[]>, runId?: string): void {
  switchModel(async () => {
    const facts = await engine.openModel(await filesOf());
    openRun.value = runId;
    return facts;
  });
}

function holdsModel(files: PickedFile[]): boolean {
  const isArchive = files.length === 1 && isZip(files[0].path);
  return isArchive || files.some(({ path }) => splitPath(path)[1] === "model.safetensors");
}

export function PredictView(): VNode {
  const [kept, off] = [runs.value.filter(hasModel), lacksGpu.value];
  // A run's model changes with its threshold, here or in another tab.
  const shown = kept.find(({ id }) => id === openRun.value);
  const decision = JSON.stringify(shown?.results?.decision);
  const opened = useRef<string>(undefined);
  useEffect(() => {
    if (shown && shown.id === opened.current) open(() => jobs.modelFiles(shown.id), shown.id);
    opened.current = shown?.id;
  }, [shown?.id, decision]);
  const openFiles = (files: PickedFile[]): void => open(() => files);
  return (
    <>
      <h1 tabIndex={-1}>Predict</h1>
      <div class="card">
        <h2>Choose a model</h2>
        <div id="kept-runs" class="row">
          {kept.map((run) => (
            <Button
              key={run.id}
              off={off}
              pressed={run.id === openRun.value}
              onClick={() => predictWithRun(run)}
            >
              {run.name}
            </Button>
          ))}
          {kept.length > 0 && <span class="hint">or</span>}
          <PickButton id="model-folder" folder off={off} onPick={openFiles}>
            Open a model's folder
          </PickButton>
          <PickButton id="model-files" accept=".zip,.json,.safetensors" multiple off={off} onPick={openFiles}>
            Open a zip or files
          </PickButton>
        </div>
        <ModelLine />
      </div>
      <Predictor onFiles={(files) => (holdsModel(files) ? openFiles(files) : addImages(files))} />
    </>
  );
}
