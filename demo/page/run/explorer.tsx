// The confusion matrix, the ROC curve and the mistakes. Dragging the threshold moves all three, and changes no model.
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { parseImageName } from "../../../src/data/dataset.js";
import { splitPath } from "../../../src/data/sources/files.js";
import type { Assessment } from "../../../src/evaluate/assessment.js";
import { sum } from "../../../src/evaluate/cases.js";
import { predictedClass } from "../../../src/evaluate/decision.js";
import { counted } from "../../../src/phrases.js";
import { percent } from "../../../src/report/wording.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import type { ScoredImage } from "../../worker/jobs/scored-images.js";
import { foldersAtHand, missingFolder } from "../train/run-folders.js";
import { Button, Select } from "../ui/controls.js";
import { useLoaded } from "../ui/hooks.js";
import { Thumbnail } from "../ui/pictures.js";
import { cutsOf, nearestCut, ratesOf } from "./cuts.js";
import { RocPlot } from "./roc-plot.js";

const MISTAKES_AT_ONCE = 6;
/** Such a class is not the one that a curve is first drawn for. */
const UNREMARKABLE = /(^|[^a-z])(normal|benign|healthy|negative|control|no|non)([^a-z]|$)|^0$/i;

export function Explorer(props: { run: RunState; images: ScoredImage[]; assessment: Assessment }): VNode {
  const { run, images, assessment } = props;
  const { classes, operatingPoint } = assessment;
  const [name, setName] = useState(
    operatingPoint?.positive ?? classes.find((each) => !UNREMARKABLE.test(each)) ?? classes[0],
  );
  const [tried, setTried] = useState<number>();
  const positive = classes.indexOf(name);
  const cuts = useMemo(() => cutsOf(images, positive), [positive]);
  const rule = tried === undefined ? undefined : { positive, threshold: cuts[tried].threshold };
  const answered = rule
    ? images.map((each) => ({ ...each, predicted: predictedClass({ ...each, rule }) }))
    : images;
  const confusion = classes.map(() => classes.map(() => 0));
  for (const { label, predicted } of answered) confusion[label][predicted]++;
  const rates = ratesOf(confusion, positive);
  const choose = (chosen?: string): void => {
    setName(chosen!);
    setTried(undefined);
  };
  return (
    <>
      <div class="two-columns">
        <div class="stack tight">
          <h3>What it answered</h3>
          <ConfusionMatrix classes={classes} confusion={confusion} />
          {cuts.length > 0 && (
            <p id="rates" role="status">
              {rule ? `At a threshold of ${percent(Math.min(1, rule.threshold))}, it` : "It"} finds{" "}
              <strong>{percent(rates.sensitivity)}</strong> of <bdi>{name}</bdi> (sensitivity), and clears{" "}
              <strong>{percent(rates.specificity)}</strong> of the rest (specificity).
            </p>
          )}
          {rule && (
            <p class="hint">
              The model is unchanged, since a threshold picked on test images would flatter it. Set its own
              below.{" "}
              <Button id="reset-threshold" onClick={() => setTried(undefined)}>
                Put it back
              </Button>
            </p>
          )}
          {run.results?.study?.seeds && <p class="hint">These pictures are of the first seed's models.</p>}
        </div>
        <div id="roc" class="stack tight">
          <div class="row tools">
            <h3>ROC curve</h3>
            <Select name="curveOf" label="for" choices={classes} value={name} onChange={choose} />
          </div>
          {cuts.length === 0 && <p class="hint">A curve needs images of this class and of another.</p>}
          {cuts.length > 0 && (
            <>
              <RocPlot cuts={cuts} marked={rates} onPoint={(point) => setTried(nearestCut(cuts, point))} />
              <input
                id="threshold"
                type="range"
                aria-label="Threshold to try"
                aria-describedby="rates"
                max={cuts.length - 1}
                value={tried ?? nearestCut(cuts, rates)}
                onInput={({ currentTarget }) => setTried(currentTarget.valueAsNumber)}
              />
              <p class="hint">Drag the point to trade missed cases against false alarms.</p>
            </>
          )}
        </div>
      </div>
      <Mistakes run={run} images={answered} classes={classes} />
    </>
  );
}

function ConfusionMatrix({ classes, confusion }: { classes: string[]; confusion: number[][] }): VNode {
  return (
    <div class="scrolls">
      <table id="confusion" style={{ "--classes": classes.length }}>
        <thead>
          <tr>
            <td class="hint">
              Answer →<br />
              Truth ↓
            </td>
            {classes.map((name) => (
              <th scope="col">{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {confusion.map((row, label) => (
            <tr>
              <th scope="row">{classes[label]}</th>
              {row.map((count, answer) => (
                <td
                  class={answer === label ? "right" : "wrong"}
                  style={{ "--share": count / (sum(row) || 1) }}
                >
                  {count}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Mistakes({
  run,
  images,
  classes,
}: {
  run: RunState;
  images: ScoredImage[];
  classes: string[];
}): VNode {
  const [limit, setLimit] = useState(MISTAKES_AT_ONCE);
  const { value: files = [] } = useLoaded(missingFolder(run) ?? "", async () =>
    (await foldersAtHand(run)).flatMap((folder) => folder.files),
  );
  const mistakes = images
    .filter(({ label, predicted }) => label !== predicted)
    .sort((a, b) => a.probabilities[a.label] - b.probabilities[b.label]);
  return (
    <div id="mistakes" class="stack tight">
      <h3>
        {mistakes.length === 0 ? "No mistakes" : `${counted(mistakes.length, "mistake")}, the surest first`}
      </h3>
      <ul class="mistakes">
        {mistakes.slice(0, limit).map(({ image, label, predicted, probabilities }) => (
          <li>
            <Thumbnail source={parseImageName(image)} files={files} />
            <span>
              <bdi>{classes[label]}</bdi>, taken for <bdi class="wrong">{classes[predicted]}</bdi> (
              {percent(probabilities[predicted])})
            </span>
            <span class="hint" dir="auto" title={image}>
              {splitPath(image)[1]}
            </span>
          </li>
        ))}
      </ul>
      {mistakes.length > limit && (
        <div class="row">
          <Button onClick={() => setLimit(2 * limit + MISTAKES_AT_ONCE)}>Show more</Button>
        </div>
      )}
    </div>
  );
}
