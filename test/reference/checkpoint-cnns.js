// Runs the seeded CNNs of checkpoints.py, under each library's names, and fails if one is 1e-4 from PyTorch.
// It compiles the kernels of eight networks, which is too slow for the tests. Run it after changing a rename.
import { decodeBareModel } from "#dist/models/io/bare/model.js";
import { openDevice } from "#dist/node/device.js";
import { seeded } from "../models/cnn-reference.js";
import { expected, fileOfShapes, outputOf } from "../models/files/checkpoints.js";
import { largestDifference } from "../models/files/fixtures.js";

const device = await openDevice({ precision: "f32" });
for (const [name, { size, shapes, output }] of Object.entries(expected.cnns)) {
  const file = fileOfShapes(shapes, (tensor, shape) => seeded(tensor, shape).values);
  const difference = largestDifference(await outputOf(device, await decodeBareModel(file, { size })), output);
  console.log(`${name}: ${difference.toExponential(1)}`);
  if (!(difference <= 1e-4)) process.exitCode = 1;
}
device.destroy();
