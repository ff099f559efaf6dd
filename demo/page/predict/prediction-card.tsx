import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { parseImageName } from "../../../src/data/dataset.js";
import { answerOf, NOT_SURE } from "../../../src/evaluate/decision.js";
import { drawHeatMap, isFlat } from "../../../src/evaluate/heat-map-overlay.js";
import { quoted } from "../../../src/phrases.js";
import { percent } from "../../../src/report/wording.js";
import type { ModelFacts } from "../../worker/predicting.js";
import { PictureView, Thumbnail } from "../ui/pictures.js";
import type { Prediction } from "./predictions.js";

const CLASSES_SHOWN = 5;

/** An image beside one of its heat maps, above the model's answer and its likeliest classes. */
export function PredictionCard(props: Prediction & { mapIndex: number; model: ModelFacts }): VNode {
  const { files, row, illustration, mapIndex, model } = props;
  const map = illustration?.maps[mapIndex];
  const overlay = useMemo(() => map && drawHeatMap(illustration.picture, map, model.preprocessing), [map]);
  const answer = (
    <Answer probabilities={model.classes.map((name) => row.probabilities![name])} model={model} />
  );
  return (
    <li class="card">
      <figure class="pair">
        {model.answersForCases ? (
          files.slice(0, 2).map((file) => <Thumbnail source={{ path: file.path }} files={[file]} />)
        ) : (
          <>
            <Thumbnail source={parseImageName(row.image)} files={files} />
            <PictureView picture={overlay} label={`Heat map of ${row.image}`} />
          </>
        )}
        <figcaption>
          <bdi>{row.image}</bdi>
          {files.length > 1 && ` (${files.length} images)`}
          {map && isFlat(map) && " (no place stands out in this map)"}
        </figcaption>
      </figure>
      {/* A class and a probability look like an answer whatever stands beside them, so they are folded away. */}
      {row.unlike ? (
        <>
          <p class="caution">
            <strong>Unlike the images that this model learnt from.</strong> Its answer may mean nothing.
          </p>
          <details>
            <summary>Show its answer anyway</summary>
            {answer}
          </details>
        </>
      ) : (
        answer
      )}
    </li>
  );
}

function Answer({ probabilities, model }: { probabilities: number[]; model: ModelFacts }): VNode {
  const { classes, decision: { positive, threshold } = {} } = model;
  const { label, sure } = answerOf(model, probabilities);
  // A threshold may choose a class that is not the likeliest.
  const chosen = classes.indexOf(label);
  const others = [...classes.keys()].filter((at) => at !== chosen);
  others.sort((a, b) => probabilities[b] - probabilities[a]);
  return (
    <>
      {!sure && <p>Answer: {NOT_SURE}.</p>}
      {sure && threshold !== undefined && (
        <p>
          Answer: {quoted(label)}, since {quoted(positive!)} {label === positive ? "reaches" : "is below"} its
          threshold of {percent(threshold)}.
        </p>
      )}
      {[chosen, ...others].slice(0, CLASSES_SHOWN).map((at) => (
        <div class="probability">
          <bdi>{classes[at]}</bdi>
          <span>{percent(probabilities[at])}</span>
          <progress value={probabilities[at]} aria-hidden />
        </div>
      ))}
    </>
  );
}
