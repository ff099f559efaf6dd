// The parts of the page that show single samples.
import { predictedClass, type Predicted } from "../evaluate/decision.js";
import { HEAT_COLOURS } from "../evaluate/heat-map-overlay.js";
import type { OutOfFold } from "../study/results.js";
import type { Example, Review, Scored } from "./findings.js";
import { html, table, type Content, type Markup } from "./html.js";
import { percent } from "./wording.js";

const SIDES = { image: "Image", paired: "Paired image" };

export function heatScale(): Markup {
  const colours = HEAT_COLOURS.map((colour) => `rgb(${colour.join()})`).join();
  return html`<p class="scale">
    lowest <span style="background: linear-gradient(90deg, ${colours})"></span> highest
  </p>`;
}

/** Sample by sample, so that the variants' maps of one image lie together. */
export function heatMapRows({ closeUps, results: { classes, variants } }: Scored): Markup {
  const mapped = closeUps.flatMap(({ examples }, at) =>
    examples.length > 0 ? { examples, name: variants[at].name } : [],
  );
  const rows = mapped[0].examples.map(({ prediction }, at) => {
    const sides = mapped.flatMap(({ examples, name }) =>
      examples[at].sides.map(
        (side) =>
          html`<div>
            ${strip(side)}
            <small>
              ${variants.length > 1 ? html`<strong>${name}</strong> predicts` : "Predicted:"}
              ${verdict({ probabilities: side.probabilities, rule: examples[at].prediction.rule }, classes)}
            </small>
          </div>`,
      ),
    );
    return html`<div class="example${sides.length > 1 && " across"}">
      <p>
        Labelled <strong>${classes[prediction.label]}</strong>
        <small>${nameOf(prediction)}${variants[0].folds.length > 1 && `, fold ${prediction.fold}`}</small>
      </p>
      <div class="sides">${sides}</div>
    </div>`;
  });
  return html`<div class="sides">${rows}</div>`;
}

export function mistakeList(mistakes: Example[], classes: string[]): Markup {
  if (mistakes.length === 0) return html`<p>Nothing was misclassified.</p>`;
  if (mistakes[0].sides.length === 0)
    return namedRows(
      ["Label", "Predicted"],
      mistakes.map(({ prediction }) => [prediction, classes[prediction.label], verdict(prediction, classes)]),
    );
  const cards = mistakes.map(
    ({ prediction, sides }) =>
      html`<div class="example">
        <p>
          Labelled <strong>${classes[prediction.label]}</strong>, predicted
          <strong>${verdict(prediction, classes)}</strong> <small>${nameOf(prediction)}</small>
        </p>
        ${sides.map(strip)}
      </div>`,
  );
  return html`<div class="sides">${cards}</div>`;
}

export function doubtList({ shown }: Review, classes: string[]): Markup {
  const suggestion = ({ suggested, ofGroup }: Review["shown"][number]): string =>
    `${classes[suggested]}${ofGroup ? ", for its whole group" : ""}`;
  if (!shown[0].picture)
    return namedRows(
      ["Label", "Suggested", "Doubt"],
      shown.map((each) => [
        each.prediction,
        classes[each.prediction.label],
        suggestion(each),
        percent(each.doubt),
      ]),
    );
  const cards = shown.map(
    (each) =>
      html`<div>
        <img src="${each.picture}" alt="An image whose label is in doubt" />
        <small>Labelled <strong>${classes[each.prediction.label]}</strong></small>
        <small>Perhaps <strong>${suggestion(each)}</strong></small>
        <small>Doubt ${percent(each.doubt)}</small> <small>${nameOf(each.prediction)}</small>
      </div>`,
  );
  return html`<div class="cards">${cards}</div>`;
}

/** Each row starts with its sample, whose name and group are shown unless the report is anonymous. */
function namedRows(header: string[], rows: [OutOfFold, ...Content[]][]): Markup {
  const isNamed = rows[0][0].image !== "";
  const titles = [...(isNamed ? ["Name", "Group"] : []), ...header];
  const cells = rows.map(([sample, ...rest]) => [
    ...(isNamed ? [nameOf(sample), sample.group] : []),
    ...rest,
  ]);
  return table(titles, cells, titles.length);
}

function strip({ modality, picture, maps }: Example["sides"][number]): Markup {
  return html`<div class="strip">
    ${shot(picture, SIDES[modality])}
    ${maps.map(({ picture, title, flat }) => shot(picture, flat ? `${title} (flat)` : title))}
  </div>`;
}

export function shot(picture: string, title: string): Markup {
  return html`<div><small>${title}</small><img src="${picture}" alt="${title}" /></div>`;
}

export function verdict(prediction: Predicted, classes: string[]): string {
  const predicted = predictedClass(prediction);
  return `${classes[predicted]} (${percent(prediction.probabilities[predicted])})`;
}

/** The file and its folder, which is often what tells two of one name apart. */
export function nameOf({ image }: Pick<OutOfFold, "image">): string {
  return image.split(/[\\/]/).slice(-2).join("/");
}
