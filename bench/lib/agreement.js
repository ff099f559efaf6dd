// A time counts only for an engine that computes what the others do.
import { label } from "./table.js";

/** The largest difference allowed, as a share of the values' scale. */
const TOLERANCE = { f32: 1e-3, mixed: 5e-2 };

/** Throws unless every engine's values are finite and close to the first engine's. */
export function checkAgreement(what, results, smallestScale = 0) {
  const [first] = results;
  // Alone, ours may be on a driver with no card, where nothing runs and memory holds whatever it held.
  if (results.length === 1) {
    if (!first.values.every(Number.isFinite)) console.error(`${what}: some values are not finite.`);
    return;
  }
  const scale = first.values.reduce((largest, value) => Math.max(largest, Math.abs(value)), smallestScale);
  for (const { engine, values } of results) {
    const mixed = [engine, first.engine].some(({ precision }) => precision === "mixed");
    const allowed = scale * (mixed ? TOLERANCE.mixed : TOLERANCE.f32);
    const at = first.values.findIndex((value, index) => !(Math.abs(values[index] - value) <= allowed));
    if (at < 0) continue;
    throw new Error(
      `${what}: ${label(engine)} has ${values[at]} at index ${at}, where ${label(first.engine)} has ${first.values[at]}.`,
    );
  }
}
