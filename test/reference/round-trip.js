// Reads the files that round_trip.py wrote, with no settings, and fails if one is 1e-4 from PyTorch.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openDevice, readModel } from "#dist/node/index.js";
import { outputOf } from "../models/files/checkpoints.js";
import { largestDifference } from "../models/files/fixtures.js";

const [folder] = process.argv.slice(2);
const device = await openDevice({ precision: "f32" });
for (const [file, output] of Object.entries(JSON.parse(readFileSync(join(folder, "expected.json"))))) {
  const model = await readModel(join(folder, file));
  const difference = largestDifference(await outputOf(device, model), output);
  console.log(`${model.notes[0]}\n  differs by ${difference.toExponential(1)}`);
  if (!(difference <= 1e-4)) process.exitCode = 1;
}
device.destroy();
