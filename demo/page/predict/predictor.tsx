// The drop zone and the answers, in the page and in an exported file alike.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { HEAT_COLOURS } from "../../../src/evaluate/heat-map-overlay.js";
import { titleOf } from "../../../src/evaluate/heat-maps.js";
import { declarationsOf } from "../../../src/options.js";
import { readingOptions } from "../../../src/workflows/steps/data.js";
import { counted, quoted, someOf } from "../../../src/phrases.js";
import { controlName } from "../../controls.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { engine, lacksGpu } from "../engine.js";
import { bind, Button, Checkbox, Select } from "../ui/controls.js";
import { DeclaredFields } from "../ui/declared-fields.js";
import { download, DropArea, PickButton } from "../ui/files.js";
import { useAttempt } from "../ui/hooks.js";
import { Fold, Notes, Notice } from "../ui/parts.js";
import { PredictionCard } from "./prediction-card.js";
import * as state from "./predictions.js";

const SLIDE_OPTIONS = declarationsOf(readingOptions).filter(({ section }) => section === "Slides");
const HEAT_SCALE = `linear-gradient(to right, ${HEAT_COLOURS.map((colour) => `rgb(${colour.join()})`).join()})`;

export function ModelLine(): VNode {
  return (
    <p id="model-facts" class="lead" role="status">
      {state.doing.value === "opening" ? "Opening the model…" : describeModel()}
    </p>
  );
}

function describeModel(): string {
  if (!state.model.value) return "No model is open.";
  const { architecture, parameters, classes, falseAlarms, answersForCases } = state.model.value;
  const size = parameters.toLocaleString("en", { notation: "compact" });
  const cases = answersForCases ? " It gives one answer for each folder or slide." : "";
  const limit = falseAlarms ? "" : " It cannot warn of an image that is unlike those it learnt from.";
  return `The model tells apart ${someOf(classes.map(quoted))}. It is ${architecture}, with ${size} weights.${cases}${limit}`;
}

export function Predictor({ onFiles }: { onFiles(this: void, files: PickedFile[]): unknown }): VNode {
  const [error, attempt] = useAttempt();
  const [off, add] = [lacksGpu.value, attempt(state.addImages)];
  const others = state.notImages.value;
  const setCropped = (cropped?: boolean): void => {
    bind(state.choice, "cropped").onChange(cropped);
    state.catchUp();
  };
  return (
    <DropArea id="drop-zone" class="stack" off={off} onDrop={onFiles}>
      <div class="drop-zone" aria-disabled={off}>
        <p>Drop images or folders here</p>
        <div class="row">
          <PickButton id="image-files" primary multiple off={off} onPick={add}>
            Choose images
          </PickButton>
          <PickButton id="image-folder" folder off={off} onPick={add}>
            Choose a folder
          </PickButton>
        </div>
      </div>
      {state.model.value?.reading?.boxes && (
        <Checkbox
          name="cropped"
          label={controlName("cropped")}
          value={state.choice.value.cropped}
          onChange={setCropped}
        />
      )}
      <Fold title="For whole slides">
        <p class="hint">
          Set these before you choose the slides. A model that learnt from slides needs none.
        </p>
        <DeclaredFields of={SLIDE_OPTIONS} values={state.choice} />
      </Fold>
      <Notice id="predict-error" text={error || state.failure.value} />
      <Notice id="refused-files" text={state.refusals.value.join("\n")} />
      {others.length > 0 && (
        <p id="not-images" class="caution" tabIndex={0}>
          Not images, and so not predicted: {others.join(", ")}.
        </p>
      )}
      <Notes id="unlike-images" caution notes={state.notes.value} />
      <Answers />
    </DropArea>
  );
}

function Answers(): VNode {
  const [error, attempt] = useAttempt();
  const [mapTitle, setMapTitle] = useState<string>();
  const [predictions, limit, status] = [state.predictions.value, state.cardLimit.value, statusText()];
  const titles = predictions[0]?.illustration?.maps.map(titleOf) ?? [];
  const mapIndex = Math.max(0, titles.indexOf(mapTitle ?? ""));
  const isWhole =
    predictions.length > 0 && state.waiting.value.length === 0 && state.doing.value !== "predicting";
  const saveCsv = async (): Promise<void> =>
    download("predictions.csv", await engine.predictionsFile(predictions.map(({ row }) => row)));
  return (
    <>
      <div class="row spread">
        <p id="predict-status" role="status">
          {status}
        </p>
        {status && (
          <div class="row tools">
            {titles.length > 0 && (
              <Select
                label="Heat map"
                name="map"
                choices={titles}
                value={titles[mapIndex]}
                onChange={setMapTitle}
              />
            )}
            {state.failure.value && state.model.value && (
              <Button id="retry" primary onClick={state.catchUp}>
                Try again
              </Button>
            )}
            <Button id="download-csv" off={!isWhole && !state.failure.value} onClick={attempt(saveCsv)}>
              Download CSV
            </Button>
            <Button id="clear-results" onClick={state.clearImages}>
              Clear
            </Button>
          </div>
        )}
      </div>
      <Notice text={error} />
      <ul id="results" class="results">
        {predictions.slice(0, limit).map((prediction) => (
          <PredictionCard
            key={prediction.row}
            {...prediction}
            mapIndex={mapIndex}
            model={state.model.value!}
          />
        ))}
      </ul>
      {predictions.length > limit && (
        <Button id="show-more" onClick={state.showMore}>
          Show more
        </Button>
      )}
      {titles.length > 0 && (
        <p class="hint">
          Each map runs from its own lowest value{" "}
          <span class="heat-scale" style={{ background: HEAT_SCALE }} /> to its highest. Grey is outside the
          network's crop. Grad-CAM explains the predicted class.
        </p>
      )}
    </>
  );
}

function statusText(): string {
  const { predictions, refusals, notImages, waiting, doing, model } = state;
  const fate = doing.value ? "to go" : model.value ? "not predicted" : "waiting for a model";
  const parts = [
    [predictions.value.length, model.value?.answersForCases ? "case" : "image", "predicted"],
    [refusals.value.length + notImages.value.length, "file", "refused"],
    [waiting.value.length, "image", fate],
  ] as const;
  return parts
    .filter(([count]) => count > 0)
    .map(([count, noun, words]) => `${counted(count, noun)} ${words}`)
    .join(", ");
}
