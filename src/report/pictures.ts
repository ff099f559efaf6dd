// The parts of the page that show single samples.
import { predictedClass, type Predicted } from "../evaluate/decision.js";
import { HEAT_COLOURS } from "../evaluate/heat-map-overlay.js";
import type { OutOfFold } from "../study/results.js";
import type { CloseUp, Example, Scored } from "./findings.js";
import { html, table, type Markup } from "./html.js";
import { percent } from "./wording.js";

const SIDES = { image: "Image", paired: "Paired image" };

export function heatScale(): Markup {
  const colours = HEAT_COLOURS.map((colour) => `rgb(${colour.join()})`).join();
  return html`<p class="scale">
    lowest <span style="background: linear-gradient(90deg, ${colours})"></span> highest
  </p>`;
}

/** Sample by sample, so that the variants' maps of one image lie together. */
export function heatMapRows({ closeUps, results: { classes, variants } }: Scored): Markup[] {
  const side = (
    { modality, picture, probabilities, maps }: Example["sides"][number],
    variant: string,
    { rule }: Predicted,
  ): Markup =>
    html`<div>
      <div class="strip">
        ${shot(picture, SIDES[modality])}
        ${maps.map(({ picture, title, flat }) => shot(picture, flat ? `${title} (flat)` : title))}
      </div>
      <small
        >${variants.length > 1 ? html`<strong>${variant}</strong> predicts` : "Predicted:"}
        ${verdict({ probabilities, rule }, classes)}</small
      >
    </div>`;
  return closeUps[0].examples.map(({ prediction }, example) => {
    const sides = closeUps.map(({ examples }, at) =>
      examples[example].sides.map((each) => side(each, variants[at].name, examples[example].prediction)),
    );
    return html`<div class="example">
      <p>
        True class: <strong>${classes[prediction.label]}</strong>
        <span class="quiet"
          >${nameOf(prediction)}${variants[0].folds.length > 1 && `, fold ${prediction.fold}`}</span
        >
      </p>
      <div class="sides">${sides}</div>
    </div>`;
  });
}

export function mistakeList(mistakes: CloseUp["mistakes"], classes: string[]): Markup {
  if (mistakes.length === 0) return html`<p>No image was misclassified.</p>`;
  if (!mistakes[0].picture) {
    const named = mistakes[0].prediction.image !== "";
    const rows = mistakes.map(({ prediction }) => [
      ...(named ? [nameOf(prediction), prediction.group] : []),
      ...[classes[prediction.label], verdict(prediction, classes)],
    ]);
    return table([...(named ? ["Image", "Group"] : []), "True class", "Predicted"], rows, 4);
  }
  const cards = mistakes.map(
    ({ prediction, picture }) =>
      html`<div>
        <img src="${picture}" alt="A misclassified image" />
        <small>True: <strong>${classes[prediction.label]}</strong></small>
        <small>Predicted: ${verdict(prediction, classes)}</small>
        <small>${nameOf(prediction)}</small>
      </div>`,
  );
  return html`<div class="cards">${cards}</div>`;
}

function shot(picture: string, title: string): Markup {
  return html`<div><small>${title}</small><img src="${picture}" alt="${title}" /></div>`;
}

function verdict(prediction: Predicted, classes: string[]): string {
  const predicted = predictedClass(prediction);
  return `${classes[predicted]} (${percent(prediction.probabilities[predicted])})`;
}

/** The file and its folder, which is often what tells two of one name apart. */
function nameOf({ image }: OutOfFold): string {
  return image.split(/[\\/]/).slice(-2).join("/");
}
