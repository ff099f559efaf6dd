// A new op with a kernel of its own, checked against its definition and that definition's finite differences.
import { readFile } from "node:fs/promises";
import { defineKernel, differentiate, Tape, Tensor } from "lumengrad";
import { openDevice } from "lumengrad/node";

const kernel = await defineKernel("swish", await readFile(new URL("swish.wgsl", import.meta.url), "utf8"));

function launch(x, dy) {
  const result = Tensor.empty(x.device, x.shape);
  const count = x.rows * x.quads;
  x.device.launch(kernel, {
    bind: { x, dy, result },
    params: { count },
    constants: { BACKWARD: dy !== undefined },
    threads: count,
  });
  return result;
}

/** The op. It mixes with those of `ops`, inside a compiled program or outside one. */
function swish(x) {
  return differentiate(launch(x), [x], (dy, gradients) => gradients.add(x, launch(x, dy)));
}

// Rows of 7 values are no whole number of quads, which tries the padding too.
const shape = [3, 7];
const inputs = Float32Array.from({ length: 21 }, (_, at) => 0.6 * (at - 10));
const seed = inputs.map((_, at) => Math.cos(at));

const device = await openDevice();
const tape = new Tape(device);
const x = tape.watch(Tensor.from(device, shape, inputs));
const y = tape.record(() => swish(x));
const dx = tape.backward(y, Tensor.from(device, shape, seed)).get(x);
const [values, gradients] = await Tensor.readAll([y, dx]);
device.destroy();

const definition = (x) => x / (1 + Math.exp(-x));
const slope = (x) => (definition(x + 1e-5) - definition(x - 1e-5)) / 2e-5;

function check(name, actual, expectedAt) {
  const error = Math.max(...actual.map((value, at) => Math.abs(value - expectedAt(at))));
  const passed = error < 1e-5;
  console.log(
    `The ${name} ${passed ? "agree" : "DISAGREE"}: the largest error is ${error.toExponential(1)}.`,
  );
  if (!passed) process.exitCode = 1;
}

check("values", values, (at) => definition(inputs[at]));
check("gradients", gradients, (at) => seed[at] * slope(inputs[at]));
