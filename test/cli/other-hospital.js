// What the tests of operating points and external results share.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { newFolder, succeed } from "../support/command.js";
import { recipeOf } from "./tiny.js";

export const POSITIVE = "synthetic-lobed";
export const RECIPE = recipeOf({ validation: 0.2, test: 0.25 });
/** Two patients support no more. */
export const DECISION = ["--positive", POSITIVE, "--threshold", "sensitivity=0.3"];
export const json = (...args) => JSON.parse(succeed(...args, "--json").stdout);
export const csvOf = (text) => parse(text, { bom: true, columns: true });
export const textOf = (folder) =>
  readFileSync(join(folder, "report.html"), "utf8")
    .replace(/<[^>]*>/g, "")
    .replace(/\s+/g, " ");

// Another hospital: other images, and a sheet with a column of its own.
export const farFolder = newFolder();
export const farRows = csvOf(
  readFileSync(await writeSyntheticData(farFolder, { count: 6, seed: 1, size: 24 })),
);
export const far = join(farFolder, "hospital-b.csv");
const farLines = farRows.map(({ image, label }, at) => [
  image,
  label,
  `Ferreira-${at}`,
  at < 5 ? "north" : "Okafor",
]);
writeFileSync(far, ["image,label,group,Site", ...farLines].join("\n"));
