// A user's program, which package.test.js type-checks against the installed package and then runs.
import { Classifier, defineKernel, ops, Tensor, type Device, type Picture } from "lumengrad";
import { openDevice, readModel, study, train, type TrainOptions } from "lumengrad/node";

const device: Device = await openDevice({ precision: "f32" });
const classifier = await Classifier.load(device, await readModel("run"));
const picture: Picture = { width: 8, height: 8, pixels: new Uint8Array(8 * 8 * 4).fill(255) };
const [{ probabilities }] = await classifier.predict([picture]);
const total: Float32Array = await ops.sum(Tensor.from(device, [2, 1], probabilities), 0).read();
console.log(total[0].toFixed(4));

const kernel = await defineKernel(
  "seven",
  "var<storage, read_write> y: array<f32>;\nfn run(group: u32, lane: u32) { if lane == 0 { y[0] = 7; } }",
);
const y = Tensor.zeros(device, [1]);
device.launch(kernel, { bind: { y }, threads: 1 });
console.log(...(await y.read()));
device.destroy();

const options: TrainOptions = { data: "pairs.csv", out: "run", epochs: 1, onEvent: ({ kind }) => kind };
export const accuracies = async (): Promise<number[]> =>
  (await study({ ...options, folds: 2 })).variants.map(({ pooled }) => pooled.accuracy);

// These would compile if the package's types had decayed to `any`.
// @ts-expect-error There is no such precision.
export const unknownOption = () => openDevice({ precision: "f64" });
// @ts-expect-error There is no such option.
export const misspelt = () => train({ ...options, epoch: 1 });
// @ts-expect-error A number of epochs is no string.
export const mistyped = () => train({ ...options, epochs: "1" });
// @ts-expect-error Internal members are not declared.
export const internal = () => device.memory;
