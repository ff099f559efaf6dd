// The models beside doctors and clinical scores.
import type { ReaderComparison, ReaderTable } from "../study/readers/comparison.js";
import type { Exhibits } from "./exhibits.js";
import { html, table, type Content } from "./html.js";
import { answeredText, measureTitle, readerVerdicts, withMainMeasures, writtenAs } from "./reader-wording.js";
import { differenceCell, estimate, INTERVALS } from "./score-tables.js";
import type { NamedSet } from "./scored-sets.js";
import { variantTitle } from "./titles.js";
import { capitalised } from "./wording.js";

export function readerSection(sets: NamedSet[], show: Exhibits): Content {
  const compared = sets.flatMap(({ title, readers }) => (readers ? { title, ...readers } : []));
  if (compared.length === 0) return false;
  return [
    html`<p>
      Each reader or score is compared with the model on just the cases that it answered, so the differences
      are paired. ${[...new Set(compared.flatMap(({ readings }) => readings))].join(" ")}
    </p>`,
    compared.map(({ title, tables, agreement }) => [
      compared.length > 1 && html`<h3>${title}</h3>`,
      html`<ul>
        ${tables.flatMap(readerVerdicts).map((line) => html`<li>${line}</li>`)}
      </ul>`,
      tables.map((each) => readerTables(title, withMainMeasures(each), show)),
      agreement.length > 0 &&
        show.table(
          agreementTable(agreement),
          "Agreement, as Cohen's kappa: 1 is complete, and 0 is that of chance.",
          "agreement",
        ),
    ]),
  ];
}

function readerTables(set: string, compared: ReaderTable, show: Exhibits): Content {
  const { measures, variants, readers, differences, withinFolds } = compared;
  const titles = measures.map((measure) => capitalised(measureTitle(measure)));
  const scores = [...variants.map((each) => ({ ...each, name: variantTitle(each.name) })), ...readers].map(
    ({ name, values }) => [
      name,
      ...values.map(({ value, interval }, at) => estimate(writtenAs(measures[at]), value, interval)),
    ],
  );
  const gaps = differences.map(({ variant, reader, values }) => [
    `${variantTitle(variant)} − ${reader}`,
    ...values.map((difference, at) => differenceCell(writtenAs(measures[at]), difference)),
  ]);
  return [
    show.table(
      table(["Answered by", ...titles], scores),
      `${set}, on ${answeredText(compared)}${withinFolds ? ", as the mean within folds" : ""}. ${INTERVALS}`,
      "readers",
    ),
    show.table(
      table(["Difference", ...titles], gaps),
      "Paired differences on those, not adjusted for their number.",
      "readers",
    ),
  ];
}

function agreementTable(agreement: ReaderComparison["agreement"]): Content {
  return table(
    ["Between", "Cases", "Kappa"],
    agreement.map(({ first, second, by, answered, value, interval }) => [
      `${first} and ${variantTitle(second)}`,
      html`${answered} ${by === "group" && html`<small>groups</small>`}`,
      estimate(writtenAs({ metric: "kappa" }), value, interval),
    ]),
  );
}
