import { test } from "uvu";
import * as assert from "uvu/assert";
import { decodeModel, encodeModel } from "#dist/models/io/model.js";
import { encodeSafetensors } from "#dist/models/io/safetensors.js";
import { timmConfigOf } from "#dist/models/io/timm-config.js";
import { parseProcessorConfig } from "#dist/models/io/transformers-config.js";
import { assertClose, assertRefused, filesOf, readJson, readTensors } from "./fixtures.js";
import { hostForward } from "./host-vit.js";

const [TIMM, VIT, DINOV2] = ["timm-layer-scale", "transformers-vit", "transformers-dinov2"];
const LABELS = ["normal", "benign", "malignant"];
const IMAGENET = { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };

const decode = (files) => decodeModel(async (file) => files.get(file), "folder");
const zeros = (...shape) => ({ shape, values: new Float32Array(shape.reduce((a, b) => a * b)) });

/** Reads a fixture after overriding keys of its JSON files and tensors. `undefined` removes one. */
function decodeEdited(name, { config, args, pretrained, processor, tensors = {} } = {}) {
  const files = filesOf(name);
  const original = readJson(`${name}/config.json`);
  const edited = {
    ...original,
    model_args: { ...original.model_args, ...args },
    pretrained_cfg: { ...original.pretrained_cfg, ...pretrained },
    ...config,
  };
  files.set("config.json", Buffer.from(JSON.stringify(edited)));
  if (processor) {
    const json = JSON.stringify({ ...readJson(`${name}/preprocessor_config.json`), ...processor });
    files.set("preprocessor_config.json", Buffer.from(json));
  }
  const weights = new Map([...readTensors(`${name}/model.safetensors`), ...Object.entries(tensors)]);
  return decode(
    files.set("model.safetensors", encodeSafetensors(new Map([...weights].filter(([, kept]) => kept)))),
  );
}

for (const name of [TIMM, VIT, DINOV2]) {
  test(`${name} computes what PyTorch does, at its own size and at another`, async () => {
    const model = await decode(filesOf(name));
    const cases = readJson(`${name}/expected.json`);
    assert.is(model.architecture.imageSize, cases[0].imageSize);
    for (const { imageSize, features, probabilities = [] } of cases) {
      const actual = hostForward(model, readTensors(`${name}/inputs.safetensors`).get(String(imageSize)));
      assertClose([...actual.features, ...actual.probabilities], [...features, ...probabilities], 1e-5);
    }
  });
}

test("takes the preprocessing and the classes from each layout", async () => {
  const [timm, vit, dinov2] = await Promise.all([TIMM, VIT, DINOV2].map((name) => decode(filesOf(name))));
  const centred = { interpolation: "bicubic", cropMode: "center", ...IMAGENET };
  assert.equal(timm.preprocessing, { ...centred, cropFraction: 0.88 });
  assert.equal(dinov2.preprocessing, { ...centred, cropFraction: 20 / 23, cropRounding: "down" });
  assert.equal(vit.preprocessing, {
    interpolation: "bilinear",
    cropFraction: 1,
    cropMode: "squash",
    cropRounding: "down",
    mean: [0.5, 0.5, 0.5],
    std: [0.5, 0.5, 0.5],
  });
  assert.equal([timm.classes, vit.classes, dinov2.classes], [LABELS, LABELS, []]);
  assert.equal(dinov2.weights.get("pos_embed").shape, [1, 1 + 7 * 7, 16]);
});

test("a bare size squashes for ViT and keeps the aspect ratio for DINOv2", () => {
  const parse = (type) => parseProcessorConfig({ size: 256 }, { model_type: type }, "file");
  assert.equal([parse("vit").imageSize, parse("vit").preprocessing.cropMode], [256, "squash"]);
  assert.equal([parse("dinov2").imageSize, parse("dinov2").preprocessing.cropMode], [224, "center"]);
});

test("sizes survive being stored as ratios that timm truncates", async () => {
  const model = await decode(filesOf(TIMM));
  for (let small = 1; small < 64; small++) {
    for (let large = small; large < 128; large++) {
      const processor = { size: large, crop_size: small };
      const { cropFraction } = parseProcessorConfig(
        processor,
        { model_type: "dinov2" },
        "file",
      ).preprocessing;
      assert.is(Math.floor(small / cropFraction), large);
      const config = timmConfigOf({
        ...model,
        architecture: { ...model.architecture, width: small, mlpWidth: large },
      });
      assert.is(Math.floor(small * config.model_args.mlp_ratio), large);
    }
  }
});

test("names classes by index where there are no names, and tells equal names apart", async () => {
  const classesWith = async (labels) =>
    (await decodeEdited(TIMM, { config: { label_names: labels } })).classes;
  assert.equal(await classesWith(undefined), ["0", "1", "2"]);
  assert.equal(await classesWith({ 2: "c", 0: "a", 1: "b" }), ["a", "b", "c"]);
  assert.equal(await classesWith(["crane", "owl", "crane"]), ["crane", "owl", "crane (2)"]);
});

const backbones = [
  ["a missing head", TIMM, { tensors: { "head.weight": undefined, "head.bias": undefined } }],
  [
    "DINOv2's pooled classifier",
    DINOV2,
    { tensors: { "classifier.weight": zeros(3, 32), "classifier.bias": zeros(3) } },
  ],
  ["a multi-label head", VIT, { config: { problem_type: "multi_label_classification" } }],
  ["a pooler", DINOV2, { tensors: { "pooler.dense.weight": zeros(16, 16), "pooler.dense.bias": zeros(16) } }],
];
for (const [what, name, edits] of backbones) {
  test(`a model with ${what} is a backbone without classes`, async () => {
    const { classes, weights } = await decodeEdited(name, edits);
    assert.equal(classes, []);
    assert.not.ok([...weights.keys()].some((tensor) => /head|classifier|pooler/.test(tensor)));
  });
}

test("sam.* is read but never saved, and the rest comes back bit for bit", async () => {
  const model = await decodeEdited(TIMM, {
    tensors: { "sam.q.bias": zeros(16) },
    args: { drop_path_rate: 0.1 },
  });
  const files = encodeModel(model);
  assert.ok(model.weights.delete("sam.q.bias"));
  assert.equal(await decode(files), model);
});

test("a model with Transformers' epsilon keeps it, and its weights, through a save", async () => {
  const model = await decode(filesOf(VIT));
  const again = await decode(encodeModel(model));
  assert.is(again.architecture.normEpsilon, 1e-12);
  assert.equal(again.architecture, model.architecture);
  for (const [name, { values }] of model.weights) assert.equal(again.weights.get(name).values, values, name);
});

test("saves under a name that timm has, and only weights that fit the architecture", async () => {
  const model = await decode(filesOf(TIMM));
  const renamed = await decode(
    encodeModel({ ...model, architecture: { ...model.architecture, name: "my_vit" } }),
  );
  assert.equal(renamed.architecture, model.architecture);
  await assertRefused(
    () => encodeModel({ ...model, classes: ["a", "b"] }),
    "head.weight",
    "[3, 16]",
    "[2, 16]",
  );
  await assertRefused(async () => encodeModel(await decode(filesOf(DINOV2))), "pos_embed");
});

const key = "vit.encoder.layer.1.attention.attention.key.weight";
const refusals = [
  [TIMM, { config: { lumengrad: { format: 4 }, architecture: "new" } }, "format 4", "Update lumengrad"],
  [TIMM, { config: { architecture: "regnety_002" } }, "config.json", '"regnety_002" is not supported'],
  [TIMM, { config: { architecture: undefined } }, 'neither "architecture" nor "model_type"'],
  [TIMM, { config: { label_names: ["a"] } }, "names 1 classes, but the head has 3"],
  [TIMM, { args: { global_pool: "map" } }, 'model_args.global_pool: "map" is not supported'],
  [TIMM, { args: { global_pool: "avg" } }, "has no tensor fc_norm.weight"],
  [TIMM, { args: { class_token: false } }, "no class token to pool by"],
  [TIMM, { args: { reg_tokens: 4 } }, "has no tensor reg_token"],
  [TIMM, { args: { qk_norm: true } }, "qk_norm"],
  [TIMM, { args: { qkv_bias: false } }, "qkv_bias"],
  [TIMM, { args: { act_layer: "quick_gelu" } }, "act_layer"],
  [TIMM, { args: { attn_layer: "diff" } }, "attn_layer is not supported"],
  [TIMM, { args: { img_size: [24, 32] } }, "img_size", "only squares"],
  [TIMM, { args: { img_size: 3 } }, "patch 4. Use 4 or more"],
  [TIMM, { args: { num_heads: 3 } }, "16 does not divide into 3 heads"],
  [TIMM, { args: { depth: 1e9 } }, "model_args.depth"],
  [TIMM, { args: { depth: 1 } }, "blocks.1."],
  [TIMM, { args: { init_values: null } }, "ls1.gamma"],
  [TIMM, { pretrained: { crop_mode: "border" } }, "crop_mode"],
  [TIMM, { pretrained: { interpolation: "lanczos" } }, "interpolation"],
  [TIMM, { pretrained: { std: [1, 0, 1] } }, "pretrained_cfg.std"],
  [TIMM, { tensors: { "pre_logits.fc.weight": zeros(16, 16) } }, "pre_logits.fc.weight"],
  [TIMM, { tensors: { "norm.bias": undefined } }, "model.safetensors has no tensor norm.bias"],
  [TIMM, { tensors: { "head.bias": undefined } }, "no tensor head.bias"],
  [TIMM, { tensors: { "norm.bias": zeros(17) } }, "norm.bias has shape [17]", "[16]"],
  [TIMM, { tensors: { pos_embed: zeros(1, 36, 16) } }, "pos_embed has shape [1, 36, 16]", "[1, 37, 16]"],
  [TIMM, { tensors: { "norm.bias": { shape: [16], values: new Float32Array(16).fill(NaN) } } }, "holds NaN"],
  [VIT, { config: { hidden_act: "relu" } }, 'hidden_act: "relu"'],
  [VIT, { config: { qkv_bias: false } }, "qkv_bias"],
  [VIT, { config: { num_channels: 1 } }, "num_channels"],
  [VIT, { config: { id2label: { 0: "a", 2: "b", 3: "c" } } }, "id2label"],
  [VIT, { tensors: { [key]: undefined } }, `no tensor ${key}`],
  [VIT, { tensors: { [key]: zeros(16, 8) } }, `${key} has shape [16, 8]`, "[16, 16]"],
  [VIT, { processor: { size: { height: 16, width: 24 } } }, "preprocessor_config.json", "only squares"],
  [VIT, { processor: { do_rescale: false } }, "do_rescale"],
  [VIT, { processor: { image_processor_type: "ConvNextImageProcessor" } }, "ConvNextImageProcessor"],
  [DINOV2, { config: { model_type: "dinov2_with_registers" } }, "no tensor embeddings.register_tokens"],
  [DINOV2, { config: { model_type: "beit" } }, '"beit" is not supported'],
  [DINOV2, { config: { use_swiglu_ffn: true } }, "no tensor encoder.layer.0.mlp.gate_proj"],
  [DINOV2, { tensors: { "embeddings.register_tokens": zeros(1, 4, 16) } }, "embeddings.register_tokens"],
  [DINOV2, { processor: { do_center_crop: false } }, "do_center_crop"],
  [DINOV2, { processor: { crop_size: 24 } }, "crop_size 24 would pad"],
];
for (const [name, edits, ...fragments] of refusals) {
  test(`refuses ${name}: ${fragments[0]}`, () =>
    assertRefused(() => decodeEdited(name, edits), "folder/", ...fragments));
}

test.run();
