// Runs a model on the weights and images that test/reference/cnns.py drew, and measures how far it is from timm.
import { readFileSync } from "node:fs";
import { cast, crossEntropy, sum } from "#dist/autograd/ops/index.js";
import { Tape } from "#dist/autograd/tape.js";
import { product, Tensor } from "#dist/autograd/tensor.js";
import { modelShapes } from "#dist/models/layout.js";
import { createNetwork } from "#dist/models/network.js";
import { Parameters } from "#dist/nn/parameters.js";
import { Random } from "#dist/random.js";

const [CLASSES, IMAGES] = [5, 4];

export function draw(purpose, shape, centre = 0, spread = 1) {
  const random = new Random(purpose);
  return {
    shape,
    values: new Float32Array(product(shape)).map(() => centre + spread * random.uniform(-1, 1)),
  };
}

export function seeded(name, shape) {
  if (name.endsWith("running_var")) return draw(name, shape, 1, 0.5);
  if (shape.length > 1)
    return draw(name, shape, 0, Math.sqrt((shape[1] === 1 ? 3 : 6) / product(shape.slice(1))));
  return name.endsWith("weight")
    ? draw(name, shape, 0.75, 0.25)
    : draw(name, shape, name.endsWith("bias") ? 0.5 : 0, 0.1);
}

export function seededWeights(architecture, classCount) {
  return new Map(
    [...modelShapes(architecture, classCount)].map(([name, shape]) => [name, seeded(name, shape)]),
  );
}

/** The relative error of all the tensors together, and of the worst. An error moves a projection by its norm. */
function errorsOf(tensors, fingerprints) {
  const names = [...tensors.keys()].sort();
  if (names.length !== fingerprints.length)
    throw new Error(`${names.length} tensors, not ${fingerprints.length}`);
  const errors = names.map((name, index) => {
    const misses = fingerprints[index].slice(1).map((expected, turn) => {
      const random = new Random(`${turn}${name}`);
      return tensors
        .get(name)
        .values.reduce((sum, value) => sum + value * Math.sqrt(3) * random.uniform(-1, 1), -expected);
    });
    return Math.hypot(...misses) / Math.SQRT2;
  });
  const size = Math.hypot(...fingerprints.map(([norm]) => norm));
  // A bias before a batch norm has a gradient of zero, which only the floor gives a scale.
  const relative = errors.map((error, index) => error / (fingerprints[index][0] + 1e-5 * size));
  return { whole: Math.hypot(...errors) / size, worst: Math.max(0, ...relative) };
}

export function cnnFixture(name) {
  const expected = JSON.parse(readFileSync(new URL(`../fixtures/cnns/${name}.json`, import.meta.url)));
  return {
    ...expected,
    architecture: { ...expected.architecture, family: name === "hybrid" ? "ensemble" : "cnn" },
  };
}

export async function compareWithTimm(device, expected) {
  const { architecture } = expected;
  const shape = [IMAGES, architecture.imageSize, architecture.imageSize, 3];
  const colours = draw("colours", [IMAGES, 3], 0.25, 0.25).values;
  const pixels = draw("images", shape, 0.25, 0.25).values.map(
    (value, at, all) => value + colours[3 * Math.floor((at * IMAGES) / all.length) + (at % 3)],
  );

  const parameters = new Parameters(device, seededWeights(architecture, CLASSES));
  const network = createNetwork(architecture, parameters);
  const program = device.compile(() => {
    const images = cast(Tensor.from(device, shape, pixels), device.activationType);
    const evaluation = network.logits(network.features(images));
    const labels = Tensor.from(device, [IMAGES], [0, 1, 2, 3], "u32");
    const pass = { keys: labels };
    const tape = new Tape(device);
    const training = tape.record(() => network.logits(network.features(images, pass), pass));
    tape.backward(tape.record(() => sum(crossEntropy(training, labels), 0)));
    return [evaluation.keep(), training.keep()];
  });
  try {
    program.run();
    const [evaluation, training] = (await Tensor.readAll(program.outputs)).map((logits, mode) =>
      Math.max(
        ...logits.map((value, at) => Math.abs(value - expected[mode ? "training" : "evaluation"][at])),
      ),
    );
    const running = new Map([...(await parameters.read())].filter(([name]) => name.includes(".running_")));
    const gradients = errorsOf(await parameters.gradients.read(), expected.gradients);
    return { evaluation, training, gradients, statistics: errorsOf(running, expected.statistics) };
  } finally {
    program.dispose();
    parameters.dispose();
  }
}
