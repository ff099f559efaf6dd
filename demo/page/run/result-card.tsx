// A finished run's result: the verdict and its figures, what should temper it, and then the pictures.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { distinct } from "../../../src/collections.js";
import { unknownPatientsCaveat } from "../../../src/data/groups/grouping.js";
import { describeShortcut } from "../../../src/data/shortcuts/shortcuts.js";
import type { MetricName } from "../../../src/evaluate/scores.js";
import { counted } from "../../../src/phrases.js";
import { headline, type Headline } from "../../../src/report/headline.js";
import { variantTitle } from "../../../src/report/titles.js";
import { capitalised, intervalText, scoreText } from "../../../src/report/wording.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import { jobs } from "../train/activity.js";
import { Button, Select } from "../ui/controls.js";
import { useLoaded } from "../ui/hooks.js";
import { Notes, Notice, Table } from "../ui/parts.js";
import { Explorer } from "./explorer.js";
import { type ScoredSet, scoredSets, type ScoredVariant, verdictOn } from "./scored-sets.js";

const FEW_GROUPS = 30;

export function ResultCard({ run }: { run: RunState }): VNode {
  const sets = scoredSets(run);
  // Other data that has just been scored is what the user is waiting to see.
  const [[firstTest], [chosen, setChosen]] = [useState(run.test), useState<{ title: string; of: string }>()];
  const test = JSON.stringify(run.test ?? null);
  const usual = test === JSON.stringify(firstTest ?? null) ? sets[0] : sets.at(-1);
  const set = (chosen?.of === test && sets.find(({ title }) => title === chosen.title)) || usual;
  if (!set) {
    return (
      <div id="result" class="card">
        <h2 id="verdict" tabIndex={-1}>
          The model has not been tested.
        </h2>
        <p>
          Its validation images chose the epoch, so their scores flatter it. Test it on other images, below.
        </p>
        <Notes caution notes={run.results!.warnings} />
      </div>
    );
  }
  return (
    <div id="result" class="card">
      {sets.length > 1 && (
        <div class="switch" role="group" aria-label="Tests">
          {sets.map(({ title }) => (
            <Button pressed={title === set.title} onClick={() => setChosen({ title, of: test })}>
              {title}
            </Button>
          ))}
        </div>
      )}
      <SetResult key={set.title} run={run} set={set} />
    </div>
  );
}

function SetResult({ run, set }: { run: RunState; set: ScoredSet }): VNode {
  const [name, setName] = useState<string>();
  const { variants, primary, findings } = set;
  const variant = variants.find((each) => each.name === name) ?? variants[0];
  const { pooled, file } = variant;
  const rates: MetricName[] = pooled.operatingPoint ? ["sensitivity", "specificity"] : ["balancedAccuracy"];
  const metrics = distinct<MetricName>([primary, "auc", "accuracy", ...rates]);
  const key = JSON.stringify([file, variant.name, pooled]);
  const scored = useLoaded(key, () =>
    jobs.scoredImages(run.id, { file, variant: variant.name, classes: pooled.classes }),
  );
  const unknownPatients = unknownPatientsCaveat(scored.value ?? []);
  const leaks = [...run.notes, ...pooled.warnings].filter((note) => /^(Possible )?leak:/i.test(note));
  const flatteries = [...leaks, ...(run.shortcuts ?? []).map(describeShortcut), ...unknownPatients];

  const verdict = verdictOn(variant, flatteries.length > 0);
  // Without the predictions, it is not yet known whether the verdict needs tempering.
  if (!scored.value && !scored.error) return <p>Reading the result…</p>;
  return (
    <>
      <div>
        <h2 id="verdict" class={verdict.isGood ? "good" : undefined} tabIndex={-1}>
          {verdict.text}
        </h2>
        <p id="scored-on" class="lead">
          {describeTest(
            set,
            variant,
            run.recipe?.pool ? "case" : "image",
            !!scored.value && unknownPatients.length === 0,
          )}
        </p>
      </div>
      <dl id="scores" class="figures">
        {metrics
          .map((metric) => headline(variant, metric))
          .map((figure) => (
            <div>
              <dt>{capitalised(figure.title)}</dt>
              <dd>
                <Figure {...figure} />
              </dd>
            </div>
          ))}
      </dl>
      <Notes id="result-cautions" caution notes={[...flatteries, ...cautionsOf(variant)]} />
      {variants.length > 1 && (
        <div id="comparison" class="stack">
          <Table
            header={["", ...metrics.map((metric) => capitalised(headline(variant, metric).title))]}
            rows={variants.map((each) => [
              variantTitle(each.name),
              ...metrics.map((metric) => <Figure {...headline(each, metric)} />),
            ])}
          />
          <div class="fields">
            <Select
              name="variant"
              label="Show the result of"
              choices={variants.map(({ name }) => [name, variantTitle(name)])}
              value={variant.name}
              onChange={setName}
            />
          </div>
        </div>
      )}
      <Notes notes={findings} />
      <Notice text={scored.error} />
      {scored.value && <Explorer key={key} run={run} images={scored.value} assessment={pooled} />}
    </>
  );
}

function Figure({ metric, value, interval }: Headline): VNode {
  return (
    <>
      {scoreText(metric, value)}
      {interval && <span class="hint"> 95% CI {intervalText(metric, interval)}</span>}
    </>
  );
}

function describeTest(
  { title }: ScoredSet,
  variant: ScoredVariant,
  noun: string,
  knowsPatients: boolean,
): string {
  const { samples, groups, majorityBaseline } = variant.pooled;
  const patients = knowsPatients ? ` of ${groups} patients or lesions` : "";
  const folds = headline(variant).withinFolds ? ", as the mean within folds" : "";
  return (
    `${title}: ${counted(samples, noun)}${patients}${folds}. An AUC of 0.5 is guessing, and 1 is perfect. ` +
    `Always answering with the commonest class would be right for ${scoreText("accuracy", majorityBaseline)}. ` +
    "Images from another clinic or camera often score lower."
  );
}

function cautionsOf({ pooled: { warnings, groups } }: ScoredVariant): string[] {
  return [
    ...warnings,
    ...(groups < FEW_GROUPS ? ["So small a test is uncertain: go by the intervals."] : []),
  ];
}
