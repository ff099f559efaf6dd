// Our engine, through the same code that `lumengrad train` runs.
import { attention, convolution, depthwiseConvolution } from "../../dist/autograd/ops/index.js";
import { Tape } from "../../dist/autograd/tape.js";
import { Tensor } from "../../dist/autograd/tensor.js";
import { wholePicture } from "../../dist/data/augment/crops.js";
import { createNetwork } from "../../dist/models/network.js";
import { Parameters } from "../../dist/nn/parameters.js";
import { openDevice } from "../../dist/node/device.js";
import { Optimizer } from "../../dist/train/optimizer.js";
import { RECIPES } from "../../dist/train/named-recipes.js";
import { TrainingStep } from "../../dist/train/step.js";
import { permute, unpermute } from "../lib/layout.js";

export async function open({ core, precision, onDevice } = {}) {
  const device = await openDevice({ core, precision, unchecked: true });
  onDevice?.(device.gpu);
  device.pipelines.sideBySide = false;
  const { name, software } = device.adapter;
  return {
    name: "lumengrad",
    device,
    adapter: { name, software, core: device.tuning.core, precision: device.tuning.precision },
    attention: async (spec) => attentionCase(device, spec),
    step: (spec) => trainingCase(device, spec.architecture, spec, true),
    convolution: async (spec) => convolutionCase(device, spec),
    resnetStep: (spec) => resnetCase(device, spec),
    close: () => device.destroy(),
  };
}

/** In the type that flows between layers. */
function uploadActivations(device, { shape, values }) {
  const tensor = Tensor.from(device, shape, values);
  const narrowed = tensor.copy(device.activationType);
  tensor.dispose();
  return narrowed;
}

function programCase(device, program, operands, result) {
  return {
    async run() {
      program.run();
      await device.finish();
    },
    result: async () => result(await program.outputs.read()),
    dispose: () => [program, ...operands].forEach((owned) => owned.dispose()),
  };
}

function attentionCase(device, { images, tokens, heads, headSize, backward, ...inputs }) {
  const upload = (parts, values) =>
    uploadActivations(device, { shape: [images, tokens, parts * heads * headSize], values });
  const [qkv, seed] = [upload(3, inputs.qkv), upload(1, inputs.outputGradient)];
  const program = device.compile(() => {
    const tape = new Tape(device);
    const output = tape.record(() => attention(backward ? tape.watch(qkv) : qkv, heads));
    return (backward ? tape.backward(output, seed).get(qkv) : output).keep();
  });
  return programCase(device, program, [qkv, seed], (values) => ({
    [backward ? "gradient" : "output"]: values,
  }));
}

function convolutionCase(device, { pass, depthwise, stride, padding, ...inputs }) {
  const order = [0, 2, 3, 1];
  const filters = permute(inputs.weight, order);
  const weight = Tensor.from(device, filters.shape, filters.values);
  const [x, dy] = [inputs.x, inputs.dy].map((tensor) => uploadActivations(device, tensor));
  const forward = () => (depthwise ? depthwiseConvolution : convolution)(x, { weight }, { stride, padding });
  if (pass === "forward") {
    return programCase(
      device,
      device.compile(() => forward().keep()),
      [x, weight, dy],
      (values) => values,
    );
  }

  // The forward pass is recorded outside the program, which then holds the one gradient alone.
  const tape = new Tape(device);
  const wanted = tape.watch(pass === "input gradient" ? x : weight);
  const y = tape.record(forward);
  const program = device.compile(() => tape.backward(y, dy).get(wanted).keep());
  const inTimmOrder = (values) =>
    wanted === weight ? unpermute({ ...filters, values }, order).values : values;
  return programCase(device, program, [x, weight, dy, y], inTimmOrder);
}

/** With `paired`, the second half of the pictures are the first half's pairs. */
async function trainingCase(device, architecture, { weights, pixels, labels, optimizer: settings }, paired) {
  const { imageSize } = architecture;
  const [area, batch] = [imageSize ** 2, labels.length];
  const parameters = new Parameters(device, weights);
  const optimizer = new Optimizer(parameters, { kind: "sgd", ...settings });
  const half = [0.5, 0.5, 0.5];
  const step = new TrainingStep(createNetwork(architecture, parameters), optimizer, {
    feed: { imageSize, largestPicture: area, interpolation: "bilinear", mean: half, std: half },
    recipe: { ...RECIPES.get("cpc-trans"), samDropout: 0, alignment: paired ? "full" : "none" },
  });
  // A CNN's batch stays whole, because micro-batches would change batch norm's statistics.
  if (architecture.family === "vit") await step.fit(batch, paired);
  const microBatch = Math.min(step.microBatch, batch);

  const cropOf = (index) =>
    wholePicture({
      width: imageSize,
      height: imageSize,
      pixels: pixels.subarray(4 * area * index, 4 * area * (index + 1)),
    });
  const examples = labels.map((label, index) => ({
    image: cropOf(index),
    paired: paired ? cropOf(batch + index) : undefined,
    label,
    key: 0,
  }));
  let hostMs;
  return {
    run() {
      const start = performance.now();
      const losses = step.run(examples, settings.lr);
      hostMs = performance.now() - start;
      return losses;
    },
    hostMs: () => hostMs,
    /** A step runs the first once for each micro-batch. */
    programs: () => ({
      microBatch: step.programs.get(microBatch, paired ? microBatch : 0, batch),
      microBatches: Math.ceil(batch / microBatch),
      update: optimizer.update,
    }),
    dispose: () => [step, optimizer, parameters].forEach((owned) => owned.dispose()),
  };
}

async function resnetCase(device, spec) {
  const architecture = { family: "cnn", name: "resnet18", imageSize: spec.imageSize };
  const work = await trainingCase(device, architecture, spec, false);
  return { ...work, run: async () => (await work.run()).image };
}
