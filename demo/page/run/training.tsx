// How a run's training is going, or went.
import { dot, line, plot, ruleY } from "@observablehq/plot";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { percent } from "../../../src/report/wording.js";
import { objectiveOf } from "../../../src/train/objectives/index.js";
import { choosesEpoch } from "../../../src/train/recipe.js";
import { bestEpoch } from "../../../src/train/run.js";
import type { Responses } from "../../worker/jobs/responses.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import { ResponseMaps } from "./response-maps.js";

interface Curve {
  name: string;
  /** One for each epoch so far. NaN where there is none. */
  values: number[];
}

/** Okabe and Ito's, which colour blindness keeps apart. */
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#666666"];
const MOST_TICKS = 6;

export function ProgressCard({ run }: { run: RunState }): VNode {
  const { log, recipe, models, running } = run;
  const done = models ? models.done / models.total : log.length / (recipe?.epochs ?? 1);
  return (
    <div class="card">
      <h2 tabIndex={-1}>{running ? "The model is learning" : "Training has stopped"}</h2>
      <progress value={done} aria-labelledby="run-status" />
      <p>
        {running
          ? "The result appears here when it has been tested."
          : "Resume goes on from the last checkpoint."}
      </p>
      {!models && log.length > 0 && <p class="hint">{keptEpochOf(run)}</p>}
    </div>
  );
}

export function TrainingDetails({ run, responses }: { run: RunState; responses: Responses[] }): VNode {
  const { log, recipe } = run;
  if (!recipe || log.length === 0) return <p>The curves appear when the first epoch ends.</p>;
  const losses = objectiveOf(recipe).terms.map((name) => ({
    name,
    values: log.map(({ losses }) => losses[name]),
  }));
  const scores = (["accuracy", "auc", "loss"] as const).map((name) => ({
    name: name === "auc" ? "AUC" : name,
    values: log.map(({ validation }) => validation?.[name] ?? NaN),
  }));
  const { epochs } = recipe;
  return (
    <>
      <p id="kept-epoch">{keptEpochOf(run)}</p>
      <div class="two-columns">
        <Curves
          id="loss-curves"
          title="Training losses"
          curves={losses}
          epochs={epochs}
          marked={log.length}
        />
        {log[0].validation && (
          <Curves
            id="validation-curves"
            title="Validation"
            curves={scores}
            epochs={epochs}
            marked={bestEpoch(log, recipe).epoch}
          />
        )}
      </div>
      {responses.length > 0 && <ResponseMaps history={responses} />}
    </>
  );
}

function keptEpochOf({ log, recipe, study }: RunState): string {
  if (study) return "These curves are of the latest model. The report has every model's.";
  const { epoch, validation } = bestEpoch(log, recipe!);
  const why = validation && choosesEpoch(recipe!) ? "which had the lowest validation loss" : "the latest";
  const score = validation ? ` Its validation accuracy is ${percent(validation.accuracy)}.` : "";
  return `The model kept is that of epoch ${epoch}, ${why}.${score}`;
}

/** The `marked` epoch has a dot, and its values are those in the legend. */
function Curves(props: {
  id: string;
  title: string;
  curves: Curve[];
  epochs: number;
  marked: number;
}): VNode {
  const { id, title, curves, epochs, marked } = props;
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => holder.current!.replaceChildren(chartOf(curves, epochs, marked)));
  return (
    <div id={id}>
      <h3>{title}</h3>
      <div ref={holder} />
      <div class="row legend hint">
        Epoch {marked}:
        {curves.map(({ name, values: { [marked - 1]: value } }, at) => (
          <span style={{ "--colour": COLOURS[at] }}>
            {name} {Number.isFinite(value) && (name === "accuracy" ? percent(value) : value.toFixed(3))}
          </span>
        ))}
      </div>
    </div>
  );
}

function chartOf(curves: Curve[], epochs: number, marked: number): Element {
  const highest = Math.max(0, ...curves.flatMap(({ values }) => values.filter(Number.isFinite)));
  const ticks = Math.min(MOST_TICKS, Math.max(1, epochs - 1));
  return plot({
    width: 400,
    height: 180,
    marginBottom: 34,
    marginTop: 10,
    style: { fontSize: "11px", fontFamily: "inherit", color: "var(--faint-ink)" },
    ariaLabel: `${curves.map(({ name }) => name).join(", ")} by epoch`,
    x: { domain: [1, Math.max(2, epochs)], ticks, tickFormat: "d", label: "epoch", labelArrow: "none" },
    y: { domain: [0, highest || 1], ticks: 4, grid: true, nice: true, tickSize: 0 },
    marks: [
      ruleY([0], { strokeOpacity: 0.5 }),
      curves.map(({ values }, index) => {
        const points = values.map((value, at) => [at + 1, value]).filter(([, value]) => !Number.isNaN(value));
        const dots = points.filter(([epoch]) => epoch === marked);
        return [
          line(points, { stroke: COLOURS[index], strokeWidth: 2 }),
          dot(dots, { fill: COLOURS[index], r: 4 }),
        ];
      }),
    ],
  });
}
