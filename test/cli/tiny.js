// Synthetic data and a model small enough that a run takes a second.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { newFolder } from "../support/command.js";

export const manifest = await writeSyntheticData(newFolder(), { count: 24, seed: 0, size: 24 });
export const dataFolder = dirname(manifest);
/** Each is [image, paired, label, group]. */
export const rows = readFileSync(manifest, "utf8")
  .trim()
  .split("\n")
  .slice(1)
  .map((line) => line.split(","));

let files = 0;

/** A file beside the images. */
export function fileOf(extension, text) {
  const path = join(dataFolder, `file-${files++}.${extension}`);
  writeFileSync(path, text);
  return path;
}

export const manifestOf = (lines, header = "image,paired,label,group") =>
  fileOf("csv", [header, ...lines].join("\n"));

export function recipeOf(changes = {}) {
  const architecture = {
    name: "vit_tiny_patch16_224",
    patchSize: 4,
    width: 16,
    depth: 1,
    heads: 2,
    mlpWidth: 16,
  };
  const recipe = {
    base: "small",
    architecture,
    imageSize: 8,
    epochs: 2,
    batch: 10,
    validation: 0,
    ...changes,
  };
  return ["--recipe", fileOf("json", JSON.stringify(recipe))];
}

export const TINY = recipeOf();
