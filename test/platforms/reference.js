// The short training run that every platform must repeat, and the check of its losses against PyTorch's.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const FOLDER = fileURLToPath(new URL("../fixtures/paired-vit/", import.meta.url));
const { flags, losses: expected } = JSON.parse(readFileSync(`${FOLDER}expected.json`, "utf8"));
const TOLERANCE = 1e-4;

/** The fixture's flags, as a program passes them. */
export const OPTIONS = { recipe: "cpc-trans" };
for (let at = 0; at < flags.length; at += 2) {
  const name = flags[at].slice(2).replace(/-(\w)/g, (_, letter) => letter.toUpperCase());
  OPTIONS[name] = Number.isNaN(Number(flags[at + 1])) ? flags[at + 1] : Number(flags[at + 1]);
}

/** Takes each epoch's losses, prints the verdict, and tells whether they agree. */
export function agrees(where, losses) {
  const differences = expected.flatMap((terms, epoch) =>
    Object.entries(terms).map(([name, loss]) => Math.abs(losses[epoch]?.[name] - loss)),
  );
  const largest = Math.max(...differences);
  const verdict = largest <= TOLERANCE ? "ok" : "FAIL";
  console.log(
    `${verdict} ${where}: ${differences.length} losses differ from PyTorch's by at most ${largest.toExponential(1)}`,
  );
  return largest <= TOLERANCE;
}
