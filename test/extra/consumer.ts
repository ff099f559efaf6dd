// A user's program, which package.test.js type-checks against the installed package and then runs.
import { Classifier, ops, Tensor, type Device, type Picture } from "lumengrad";
import { openDevice, readModel } from "lumengrad/node";

const device: Device = await openDevice({ precision: "f32" });
const classifier = await Classifier.load(device, await readModel("run"));
const picture: Picture = { width: 8, height: 8, pixels: new Uint8Array(8 * 8 * 4).fill(255) };
const [{ probabilities }] = await classifier.predict([picture]);
const total: Float32Array = await ops.sum(Tensor.from(device, [2, 1], probabilities), 0).read();
console.log(total[0].toFixed(4));
device.destroy();

// These fail to fail if the package's types have decayed to `any`.
// @ts-expect-error There is no such precision.
export const unknownOption = () => openDevice({ precision: "f64" });
// @ts-expect-error WebGPU's own types come with the package.
export const unknownLimit = () => device.gpu.limits.noSuchLimit;
// @ts-expect-error Internal members are not declared.
export const internal = () => device.memory;
