// Our engine, through the same code that `lumengrad train` runs.
import { attention } from "../../dist/autograd/ops/index.js";
import { Tape } from "../../dist/autograd/tape.js";
import { Tensor } from "../../dist/autograd/tensor.js";
import { wholePicture } from "../../dist/data/crops.js";
import { Parameters } from "../../dist/models/parameters.js";
import { ViT } from "../../dist/models/vit.js";
import { openDevice } from "../../dist/node/device.js";
import { Optimizer } from "../../dist/train/optimizer.js";
import { RECIPES } from "../../dist/train/recipe.js";
import { TrainingStep } from "../../dist/train/step.js";

export async function open({ core, precision, onDevice } = {}) {
  const device = await openDevice({ core, precision, unchecked: true });
  onDevice?.(device.gpu);
  const { name, software } = device.adapter;
  return {
    name: "lumengrad",
    device,
    adapter: { name, software, core: device.tuning.core, precision: device.tuning.precision },
    attention: async (spec) => attentionCase(device, spec),
    step: (spec) => stepCase(device, spec),
    close: () => device.destroy(),
  };
}

function attentionCase(device, { images, tokens, heads, headSize, backward, ...inputs }) {
  const upload = (parts, values) => {
    const tensor = Tensor.from(device, [images, tokens, parts * heads * headSize], values);
    const narrowed = tensor.copy(device.activationType);
    tensor.dispose();
    return narrowed;
  };
  const [qkv, seed] = [upload(3, inputs.qkv), upload(1, inputs.outputGradient)];
  const program = device.compile(() => {
    const tape = new Tape(device);
    const output = tape.record(() => attention(backward ? tape.watch(qkv) : qkv, heads));
    return (backward ? tape.backward(output, seed).get(qkv) : output).keep();
  });
  return {
    async run() {
      program.run();
      await device.finish();
    },
    result: async () => ({ [backward ? "gradient" : "output"]: await program.outputs.read() }),
    dispose: () => [program, qkv, seed].forEach((owned) => owned.dispose()),
  };
}

async function stepCase(device, { architecture, weights, pairs, pixels, labels, optimizer: settings }) {
  const { imageSize } = architecture;
  const area = imageSize ** 2;
  const parameters = new Parameters(device, weights);
  const optimizer = new Optimizer(parameters, { kind: "sgd", ...settings });
  const half = [0.5, 0.5, 0.5];
  const step = new TrainingStep(new ViT(architecture, parameters), optimizer, {
    feed: { imageSize, largestPicture: area, interpolation: "bilinear", mean: half, std: half },
    alignment: { ...RECIPES.get("cpc-trans"), samDropout: 0 },
  });
  await step.fit(pairs, true);

  const cropOf = (index) =>
    wholePicture({
      width: imageSize,
      height: imageSize,
      pixels: pixels.subarray(4 * area * index, 4 * area * (index + 1)),
    });
  const examples = labels.map((label, pair) => ({
    image: cropOf(pair),
    paired: cropOf(pairs + pair),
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
    /** A step runs the first once for each part of the batch. */
    programs: () => ({
      part: step.programs.get(step.partSize, step.partSize, pairs),
      parts: Math.ceil(pairs / step.partSize),
      update: optimizer.update,
    }),
    dispose: () => [step, optimizer, parameters].forEach((owned) => owned.dispose()),
  };
}
