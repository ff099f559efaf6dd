// The shapes are those of bench/, which a software adapter gets in miniature.
import { attention } from "../../src/autograd/ops/index.js";
import { randomTensor } from "../../src/autograd/self-test.js";
import { trainingSelfTest } from "../../src/train/self-test.js";
import { Tape } from "../../src/autograd/tape.js";
import type { Tensor } from "../../src/autograd/tensor.js";
import { preprocessingOf } from "../../src/evaluate/classifier.js";
import type { Device } from "../../src/gpu/device.js";
import type { Program } from "../../src/gpu/program.js";
import { Random } from "../../src/random.js";
import { designModel, startingModel } from "../../src/train/design.js";
import { batchesOf } from "../../src/train/examples.js";
import { planRun } from "../../src/train/plan.js";
import { RECIPES } from "../../src/train/named-recipes.js";
import type { Recipe } from "../../src/train/recipe.js";
import { Trainer } from "../../src/train/trainer.js";
import { compileWorkload, DIRECTIONS } from "../../src/autograd/tuner/products.js";
import { TINY } from "../tiny-recipe.js";
import { syntheticDataset } from "./synthetic-data.js";
import { onGpu } from "./device.js";

export interface Timing {
  name: string;
  /** The median of one run. */
  ms: number;
  gflops: number;
}

export type BenchmarkEvent = { kind: "self-test"; verdict: string } | { kind: "timing"; timing: Timing };

// On a GPU, one product takes less time than the wait for it, so each run repeats it.
const SIZES = {
  hardware: {
    images: 32,
    heads: 6,
    repeats: 20,
    runs: 15,
    model: "ViT-S/16",
    recipe: RECIPES.get("cpc-trans")!,
  },
  software: { images: 1, heads: 1, repeats: 1, runs: 3, model: "tiny ViT", recipe: TINY },
};
const TOKENS = 197;
const HEAD_SIZE = 64;

export function runBenchmark(tell: (event: BenchmarkEvent) => void): Promise<void> {
  return onGpu("auto", async (device) => {
    tell({ kind: "self-test", verdict: await selfTest(device) });
    for await (const timing of timings(device)) tell({ kind: "timing", timing });
  });
}

async function selfTest(device: Device): Promise<string> {
  const { adapter, tuning } = device;
  const { passed, error } = await trainingSelfTest(device);
  const finding = `on ${adapter.name} (${tuning.core} core, ${tuning.precision}): results differ from known answers by ${error.toExponential(1)} at most.`;
  if (passed) return `The self-test passed ${finding}`;
  throw new Error(`The self-test failed ${finding} This driver computes wrong results. Update it.`);
}

async function* timings(device: Device): AsyncGenerator<Timing> {
  const { images, heads, repeats, runs, model, recipe } =
    SIZES[device.adapter.software ? "software" : "hardware"];
  const timeProgram = async (name: string, program: Program, times: number = 1): Promise<Timing> => {
    const ms = await medianMs(runs, () => (program.run(), device.finish()));
    program.dispose();
    return { name, ms: ms / times, gflops: program.flops / ms / 1e6 };
  };

  const shape = [images, heads, TOKENS, HEAD_SIZE].join("×");
  for (const backward of [false, true]) {
    const name = `attention ${backward ? "forward+backward" : "forward"} ${shape}`;
    yield await device.scope(() => timeProgram(name, compileAttention(device, { images, heads }, backward)));
  }
  const [rows, inputs, outputs] = [images * TOKENS, heads * HEAD_SIZE, 4 * heads * HEAD_SIZE];
  for (const direction of DIRECTIONS) {
    const program = compileWorkload(device, { direction, rows, inputs, outputs }, repeats);
    yield await timeProgram(`GEMM ${direction} ${rows}×${inputs}×${outputs}`, program, repeats);
  }
  const name = `training step, ${model}, ${recipe.imageSize} px, ${recipe.batch} pairs`;
  yield { name, ...(await timeStep(device, recipe, runs)) };
}

function compileAttention(
  device: Device,
  { images, heads }: { images: number; heads: number },
  backward: boolean,
): Program {
  const random = new Random("attention");
  const activations = (parts: number): Tensor =>
    randomTensor(device, [images, TOKENS, parts * heads * HEAD_SIZE], random).copy(device.activationType);
  const [qkv, seed] = [activations(3), activations(1)];
  return device.compile(() => {
    const tape = new Tape(device);
    const output = tape.record(() => attention(backward ? tape.watch(qkv) : qkv, heads));
    return (backward ? tape.backward(output, seed).get(qkv)! : output).keep();
  });
}

/** Crops, forward, the four losses, backward, the optimizer and a read-back, on synthetic pairs. */
async function timeStep(device: Device, recipe: Recipe, runs: number): Promise<Omit<Timing, "name">> {
  const design = designModel({ ...recipe, init: "none", validation: 0 }, {});
  const plan = planRun(design, syntheticDataset(recipe.batch, { preprocessing: preprocessingOf(design) }));
  const trainer = new Trainer(device, plan, await startingModel(device, plan, plan.dataset.classes));
  await trainer.fit();
  const examples = await trainer.examples(batchesOf(plan, 0)[0], 0);
  const ms = await medianMs(runs, () => trainer.step.run(examples, recipe.lr));
  const flops = recipe.batch * trainer.step.programs.get(1, 1, 1).flops;
  trainer.dispose();
  return { ms, gflops: flops / ms / 1e6 };
}

/** After one run that compiles the kernels. */
async function medianMs(runs: number, run: () => Promise<unknown>): Promise<number> {
  await run();
  const times: number[] = [];
  while (times.length < runs) {
    const started = performance.now();
    await run();
    times.push(performance.now() - started);
  }
  return times.sort((a, b) => a - b)[runs >> 1];
}
