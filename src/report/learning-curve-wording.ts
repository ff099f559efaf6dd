// What a learning curve comes to, in the same words for the report and the terminal.
import type { LearningCurve } from "../study/learning-curve.js";
import { variantTitle } from "./titles.js";
import { headlineTitle, type Compared } from "./verdicts.js";
import { differenceText, listed, scoreText, withInterval } from "./wording.js";

export function curveVerdicts(curves: LearningCurve[], { primary, variants }: Compared): string[] {
  return curves.map(({ variant, points, gain: { value, interval, separated } }) => {
    const whose = curves.length > 1 ? ` of “${variantTitle(variant)}”` : "";
    const outlook = !separated
      ? "The data cannot tell that from no gain."
      : value! > 0
        ? "The curve is still rising, so more groups would probably help."
        : "More groups did harm, so check their labels.";
    return (
      `Trained on about ${listed(points.map(({ groups }) => String(Math.round(groups))))} groups, the ` +
      `${headlineTitle(primary, variants[0].pooled)}${whose} was ${listed(points.map((point) => scoreText(primary, point.value)))}. ` +
      `The last doubling changed it by ${withInterval(primary, differenceText(primary, value), interval)}. ${outlook}`
    );
  });
}

/** A pooling head keeps its epochs. */
export function curveMethods(isPooled: boolean): string {
  return (
    "For the learning curve, each run was repeated on a quarter and on a half of its training groups, drawn within classes, " +
    `with the same held-out groups${isPooled ? "" : ", and with more epochs to keep the number of steps"}.`
  );
}
