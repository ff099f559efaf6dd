import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import * as library from "#dist/node/index.js";
import { flatMapCautions } from "#dist/report/flat-maps.js";
import { teacherPlans } from "#dist/train/teachers.js";
import { FIXTURES, newFolder, readJson, readLog, refuse } from "../support/command.js";
import { expectClose } from "../support/expect.js";
import { expectLosses, expectWeights, train } from "./reference-run.js";

const [folder, references] = [join(FIXTURES, "paired-vit"), join(FIXTURES, "objectives")];
const { flags, losses, attentionEntropy } = readJson(join(references, "expected.json"));
const runs = {};

for (const alignment of ["attention", "teacher", "distill"]) {
  test(`${alignment} follows PyTorch's losses and final weights`, () => {
    const run = (runs[alignment] = train(folder, [...flags, "--alignment", alignment]));
    expectLosses(run, losses[alignment]);
    expectWeights(run, folder, join(references, `${alignment}.safetensors`), { withKeyBiases: true });
  });
}

test("the log has the maps' entropy, where there are maps", () => {
  expectClose([readLog(runs.attention).at(-1).mapEntropy], [attentionEntropy], 1e-5);
  assert.not("mapEntropy" in readLog(runs.distill).at(-1));
});

test("a run that is stopped in each teacher and in the student ends with the same bits", async () => {
  const recipe = join(runs.teacher, "recipe.json");
  const options = { data: join(folder, "pairs.csv"), out: newFolder(), recipe };
  const moments = [/teacher model$/, /plain model$/, /^epoch$/];
  for (const moment of moments) {
    const stop = new AbortController();
    const onEvent = ({ kind, activity }) => moment.test(activity ?? kind) && stop.abort();
    const outcome = await library.train({ ...options, onEvent, signal: stop.signal }).catch((error) => error);
    assert.is(outcome, stop.signal.reason);
  }
  await library.train(options);
  const [resumed, alone] = [options.out, runs.teacher].map((run) =>
    readFileSync(join(run, "model", "model.safetensors")),
  );
  assert.ok(resumed.equals(alone));
});

test("teachers keep to the run's own splits, less the samples that they cannot read", () => {
  const [both, lone, held] = [{ image: 1, paired: 1 }, { image: 2 }, { image: 3, paired: 3 }];
  const splits = { train: [both, lone], validation: [held], test: [] };
  const plans = teacherPlans({ recipe: { alignment: "teacher" }, splits });
  assert.equal(Object.fromEntries(plans), {
    teacher: { recipe: { alignment: "none", modality: "paired" }, splits: { ...splits, train: [both] } },
    plain: { recipe: { alignment: "none", modality: "image" }, splits },
  });
});

test("what a teacher cannot do is refused by name", () => {
  const command = ["train", join(folder, "pairs.csv"), "--out", newFolder(), "--alignment", "teacher"];
  command.push("--recipe", "cpc-trans");
  const start = ["--init", join(folder, "init"), "--validation", "0"];
  refuse([...command, ...start, "--freeze", "backbone"], /--freeze backbone holds still/);
  refuse([...command, ...start, "--micro-batch", "2"], /the discriminator's step needs each whole/);
  refuse([...command, "--init", "none", "--arch", "ensemble:resnet18+resnet50"], /has several/);
});

test("a report cautions about flat maps, by the kept epochs", () => {
  const variant = (name, ...entropies) => ({
    name,
    runs: [{ keptEpoch: 1, log: entropies.map((mapEntropy) => ({ mapEntropy })) }],
  });
  const variants = [variant("none", undefined), variant("full", 0.999, 0.5), variant("attention", 0.8, 1)];
  const cautions = flatMapCautions({ variants });
  assert.is(cautions.length, 1);
  assert.match(cautions[0], /^full: .* flat, with an entropy of 0\.999/);
});

test.run();
