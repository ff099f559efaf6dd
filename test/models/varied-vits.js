// Tiny ViTs with registers or average pooling, on the weights that test/reference/vits.py drew.
import { join } from "node:path";
import { parseTimmConfig } from "#dist/models/io/timm-config.js";
import { UNNORMALISED } from "#dist/models/stored.js";
import { FIXTURES, readJson } from "../support/command.js";
import { seededWeights } from "./cnn-reference.js";

/** What timm computes for each, by its title. */
export const VARIED_VITS = readJson(join(FIXTURES, "vits.json"));

export function variedViT(title) {
  const { architecture } = parseTimmConfig(VARIED_VITS[title].config, "config.json");
  const preprocessing = { ...UNNORMALISED, interpolation: "bilinear", cropFraction: 1, cropMode: "center" };
  return { architecture, preprocessing, classes: [..."abcde"], weights: seededWeights(architecture, 5) };
}
