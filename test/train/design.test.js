import { test } from "uvu";
import * as assert from "uvu/assert";
import { readDesign } from "../support/jobs.js";
import { decodeModel, encodeModel } from "#dist/models/io/model.js";
import { parseTimmConfig } from "#dist/models/io/timm-config.js";
import { modelShapes } from "#dist/models/layout.js";
import { architectureOf, parseArchitecture } from "#dist/models/families.js";
import { designModel } from "#dist/train/design.js";
import { batchesOf, exampleOf } from "#dist/train/examples.js";
import { frozenTest } from "#dist/train/freezing.js";
import { RECIPES } from "#dist/train/named-recipes.js";
import { learningRateAt } from "#dist/train/schedule.js";
import { gatherStart } from "#dist/models/start.js";

const CERVICAL = RECIPES.get("cervical-hybrid");
const sizeOf = (shape) => shape.reduce((a, b) => a * b);
const design = (flags) => readDesign({ recipe: "cervical-hybrid", init: "none", ...flags });
const refuses = (promise, message) =>
  promise.then(
    () => assert.unreachable(`accepted, not ${message}`),
    (error) =>
      assert.match(`${error.name}: ${error.message}`, new RegExp(`^InputError.*${message.source}`, "s")),
  );

/** Stands in for the Hub and the disk: a reference's last part names its architecture. */
async function fetchStandIn(reference) {
  const name = reference.split("/").at(-1).split(".")[0];
  return {
    architecture: architectureOf({ architecture: { name }, imageSize: 224 }),
    preprocessing: { mean: [name.length, 0, 0], std: [1, 1, 1] },
    classes: ["a"],
    weights: new Map([
      ["conv1.weight", reference],
      ["fc.weight", reference],
    ]),
  };
}

function startOf(init, arch) {
  const overrides = arch ? { architecture: parseArchitecture(arch) } : {};
  return gatherStart({ ...CERVICAL, ...overrides, init }, overrides, fetchStandIn);
}

test("each CNN has as many parameters as timm's", () => {
  const counts = {
    resnet18: 11_689_512,
    resnet50: 25_557_032,
    densenet121: 7_978_856,
    densenet201: 20_013_928,
    inception_resnet_v2: 55_843_464,
    legacy_xception: 22_855_952,
  };
  for (const [name, count] of Object.entries(counts)) {
    const trained = [...modelShapes({ family: "cnn", name, imageSize: 224 }, 1000)].filter(
      ([tensor]) => !tensor.includes("running_"),
    );
    assert.is(
      trained.reduce((sum, [, shape]) => sum + sizeOf(shape), 0),
      count,
      name,
    );
  }
});

test("a hybrid's folder reads back as it was saved", async () => {
  const { architecture, preprocessing } = await design({ arch: "hybrid: resnet18 + densenet121", clahe: 2 });
  const weights = new Map(
    [...modelShapes(architecture, 2)].map(([name, shape]) => [
      name,
      { shape, values: new Float32Array(sizeOf(shape)) },
    ]),
  );
  const files = encodeModel({ architecture, preprocessing, classes: ["a", "b"], weights });
  const read = await decodeModel(async (file) => files.get(file), "model");
  assert.equal(read.architecture, architecture);
  assert.equal(read.preprocessing, {
    interpolation: "bilinear",
    cropFraction: 1,
    cropMode: "squash",
    mean: [0, 0, 0],
    std: [1, 1, 1],
    clahe: 2,
  });
  assert.equal([...read.weights.keys()].sort(), [...weights.keys()].sort());
});

test("a CNN's config.json is read as timm's save_for_hf writes it, and a changed CNN is refused", async () => {
  const parse = async (changes) =>
    parseTimmConfig(
      {
        architecture: "legacy_xception",
        global_pool: "avg",
        model_args: { in_chans: 3, num_classes: 1000, global_pool: "avg", ...changes },
        pretrained_cfg: { input_size: [3, 299, 299] },
      },
      "config.json",
    );
  assert.equal((await parse({})).architecture, { family: "cnn", name: "legacy_xception", imageSize: 299 });
  await refuses(parse({ output_stride: 16 }), /output_stride is not supported/);
  await refuses(parse({ global_pool: "max" }), /global_pool: "max" is not supported/);
});

test("pretrained backbones keep their own normalisation, lose their heads and take the recipe's size", async () => {
  const { model, init } = await startOf(
    ["mine/resnet50", "pretrained", "mine/densenet121"],
    "ensemble:resnet18+resnet50",
  );
  assert.equal(init, ["hf:timm/resnet18.a1_in1k", "mine/resnet50"]);
  assert.equal(
    [...model.weights.keys()],
    ["backbones.resnet18.conv1.weight", "backbones.resnet50.conv1.weight"],
  );
  assert.is(model.architecture.imageSize, 256);
  assert.equal(model.architecture.backbones[1], { name: "resnet50", mean: [8, 0, 0], std: [1, 1, 1] });
  assert.equal((await startOf("pretrained")).init, [
    "hf:timm/densenet201.tv_in1k",
    "hf:timm/inception_resnet_v2.tf_in1k",
  ]);
});

test("one model is taken whole, and several are the backbones", async () => {
  assert.equal((await startOf("a/resnet18")).model.architecture, {
    family: "cnn",
    name: "resnet18",
    imageSize: 224,
  });
  const { backbones } = (await startOf(["a/resnet50", "a/resnet18"])).model.architecture;
  assert.equal(
    backbones.map(({ name }) => name),
    ["resnet50", "resnet18"],
  );
  await refuses(startOf("pretrained", "legacy_xception"), /no starting model for legacy_xception/);
  await refuses(startOf(["a/resnet18", "b/resnet18"]), /two models of resnet18/);
  await refuses(startOf(["a/resnet18", "a/vit_tiny_patch16_224"]), /must be a CNN/);
});

test("a pretrained Xception is frozen before block11, unless the user says otherwise", async () => {
  const start = await fetchStandIn("legacy_xception");
  const frozen = frozenTest(designModel(CERVICAL, {}, start));
  const names = ["conv1.weight", "block10.rep.8.bias", "block11.rep.1.conv1.weight", "bn4.bias", "fc.bias"];
  assert.equal(names.map(frozen), [true, true, false, false, false]);
  assert.is(designModel(CERVICAL, { freeze: "none" }, start).recipe.freeze, "none");
});

test("what cannot be built is refused with its cause", async () => {
  await refuses(design({ arch: "resnet19" }), /"resnet19" is not supported.*resnet18/);
  await refuses(design({ arch: "hybrid:resnet18+resnet18" }), /must be different/);
  await refuses(design({ arch: "hybrid:" }), /must be different/);
  await refuses(design({ arch: "resnet18:resnet50" }), /takes no backbones/);
  await refuses(
    design({ imageSize: 64 }),
    /too small for a hybrid of densenet201 and inception_resnet_v2. Use 75 or more/,
  );
  await refuses(design({ alignment: "full" }), /Use ‹alignment: none›/);
  await refuses(design({ batch: 1 }), /would see one value/);
  await refuses(design({ arch: "resnet18", freeze: 9 }), /8 blocks/);
});

test("an epoch has each original and six fixed copies, at a constant rate, and no last batch of one", async () => {
  const picture = { width: 1, height: 1, pixels: new Uint8Array(4) };
  const plan = {
    ...(await design({})),
    splits: { train: Array.from({ length: 7 }, (_, at) => ({ image: { digest: `image ${at}` } })) },
    dataset: { picture: async () => picture },
  };
  const batches = batchesOf(plan, 0);
  assert.equal(
    batches.map(({ length }) => length),
    [16, 16, 17],
  );
  assert.is(new Set(batches.flat()).size, 49);

  const augmentationsIn = (epoch) =>
    Promise.all(
      [0, 1, 2, 3, 4, 5, 6].map(
        async (copy) => (await exampleOf(plan, 3 + 7 * copy, epoch)).image.augmentation,
      ),
    );
  assert.equal(
    (await augmentationsIn(0)).map((augmentation) => augmentation?.kind),
    [undefined, "affine", "clahe", "sobel", "canny", "photometric", "contrast"],
  );
  assert.equal(await augmentationsIn(5), await augmentationsIn(0));
  assert.is(learningRateAt(plan.recipe, 99, 0, 3), 1e-3);
});

test.run();
