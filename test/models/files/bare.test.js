import { test } from "uvu";
import * as assert from "uvu/assert";
import { decodeBareModel, surveyBareModel } from "#dist/models/io/bare/model.js";
import { decodeModel, encodeModel } from "#dist/models/io/model.js";
import { modelShapes } from "#dist/models/layout.js";
import { SIGNED_UNIT_RANGE, IMAGENET } from "#dist/models/stored.js";
import { architectureNamed } from "#dist/models/vit/architectures.js";
import { expected, fileOfShapes, readFixture } from "./checkpoints.js";
import { assertRefused } from "./fixtures.js";

const cnnShapes = (name, classes = 0) =>
  Object.fromEntries(modelShapes({ family: "cnn", name, imageSize: 224 }, classes));
const vitShapes = (name) => Object.fromEntries(modelShapes(architectureNamed(name), 0));
const under = (prefix, shapes) =>
  Object.fromEntries(Object.entries(shapes).map(([name, shape]) => [prefix + name, shape]));
const survey = async (shapes, settings = {}, name) =>
  (await surveyBareModel(fileOfShapes(shapes, undefined, name), settings)).model;
const [RESNET, SMALL] = [cnnShapes("resnet18"), vitShapes("vit_small_patch16_224")];

test("says what it took, what it left and what it assumed", async () => {
  const { notes } = await readFixture("dino.pth#mean=0.5#crop=1");
  assert.equal(notes, [
    "dino.pth is read as a ViT of 2 blocks, 8 wide, patch 4, with no head. Taken: 30 tensors under teacher.backbone. " +
      "Left: student (32), teacher.head (2), dino_loss (1), optimizer (9).",
    "A file of weights does not record these, so they are its family's usual ones: " +
      "#pool=token#size=16#filter=bicubic#std=0.229,0.224,0.225. To change one, write it after the file's name.",
  ]);
});

test("settings replace the conventions, and are saved with the model", async () => {
  const model = await readFixture(
    "mae-tuned.pth#heads=4#mean=0.1,0.2,0.3#std=0.4#crop=1#filter=bilinear#classes=a,b c,d",
  );
  const files = encodeModel(model);
  const saved = await decodeModel(async (name) => files.get(name), "saved");
  assert.equal(saved.architecture, model.architecture);
  assert.equal([saved.architecture.heads, saved.classes], [4, ["a", "b c", "d"]]);
  assert.equal(saved.preprocessing, {
    interpolation: "bilinear",
    cropFraction: 1,
    cropMode: "center",
    mean: [0.1, 0.2, 0.3],
    std: [0.4, 0.4, 0.4],
  });
});

test("a wrong setting is named", async () => {
  const faults = {
    "dino.pth#haeds=2": "there is no #haeds",
    "dino.pth#heads=two": "#heads=two",
    "dino.pth#heads=3": "does not divide into 3 heads",
    "dino.pth#mean=124,116,104": "on a scale of 0 to 1",
    "dino.pth#size=2": "too small",
    "dino.pth#from=model": "#from=student.module.backbone, #from=teacher.backbone",
    "dino.pth#classes=a,b": "has no head",
    "mae-tuned.pth#classes=a,b": "names 2 classes, but the head has 3",
  };
  for (const [reference, fragment] of Object.entries(faults))
    await assertRefused(async () => readFixture(reference), fragment);
  await assertRefused(() => survey(RESNET, { heads: 2 }), "leave #heads out");
  await assertRefused(
    () => survey({ ...SMALL, "patch_embed.proj.weight": [1152, 3, 16, 16] }),
    "Add #heads=N",
  );
});

test("each family of its true size gets its own conventions", async () => {
  const base = vitShapes("vit_base_patch16_224");
  const cases = [
    [SMALL, "dino.pth", "vit_small_patch16_224", 6, 224, IMAGENET.mean],
    [
      under("state_dict.module.base_encoder.", SMALL),
      "moco.pth",
      "vit_small_patch16_224",
      12,
      224,
      IMAGENET.mean,
    ],
    [
      { ...vitShapes("vit_large_patch14_dinov2"), mask_token: [1, 1024] },
      "dinov2.pth",
      "vit_large_patch14_dinov2",
      16,
      224,
      IMAGENET.mean,
    ],
    [
      under("visual.trunk.", base),
      "clip.bin",
      "vit_base_patch16_224",
      12,
      224,
      [0.48145466, 0.4578275, 0.40821073],
    ],
    [
      under("model.", base),
      "hf:egeozsoy/EndoViT/pytorch_model.bin",
      "vit_base_patch16_224",
      12,
      224,
      [0.3464, 0.228, 0.2228],
    ],
    [base, "against-endovit/mae.pth", "vit_base_patch16_224", 12, 224, IMAGENET.mean],
    [cnnShapes("legacy_xception"), "xception.pth", "legacy_xception", undefined, 299, SIGNED_UNIT_RANGE.mean],
    [cnnShapes("densenet201"), "densenet.pth", "densenet201", undefined, 224, IMAGENET.mean],
    [
      cnnShapes("inception_resnet_v2"),
      "inception.pth",
      "inception_resnet_v2",
      undefined,
      299,
      SIGNED_UNIT_RANGE.mean,
    ],
  ];
  for (const [shapes, file, ...facts] of cases) {
    const { architecture, preprocessing } = await survey(shapes, {}, file);
    assert.equal([architecture.name, architecture.heads, architecture.imageSize, preprocessing.mean], facts);
  }
});

test("of two copies it takes the one that is meant for use, and between two networks it asks", async () => {
  const pairs = [
    ["state_dict_ema", "state_dict"],
    ["module.encoder_q", "module.encoder_k"],
    ["online_network", "target_network"],
  ];
  for (const [kept, other] of pairs) {
    const { notes } = await survey({ ...under(`${other}.`, RESNET), ...under(`${kept}.`, RESNET) });
    assert.match(notes[0], `under ${kept}.`);
  }
  await assertRefused(
    () => survey({ ...under("left.", RESNET), ...under("right.", RESNET) }),
    "#from=left, #from=right",
  );
  const distilling = { ...under("teacher.", cnnShapes("resnet50")), ...under("student.", RESNET) };
  await assertRefused(() => survey(distilling), "holds 2 networks");
  assert.is((await survey(distilling, { from: "student" })).architecture.name, "resnet18");
});

test("a head is taken only if it is one linear layer on the features, to several classes", async () => {
  const classesWith = async (more) => (await survey({ ...RESNET, ...more })).classes;
  const head = { "fc.weight": [2, 512], "fc.bias": [2] };
  assert.equal(await classesWith(head), ["0", "1"]);
  assert.equal(await classesWith({ "fc.weight": [1, 512], "fc.bias": [1] }), []);
  assert.equal(await classesWith({ "fc.0.weight": [2, 512], "fc.0.bias": [2] }), []);
  assert.equal(await classesWith({ ...head, "hidden.weight": [512, 512] }), []);
});

test("no tensor of the backbone may be missing, misshapen or not finite", async () => {
  const { "blocks.7.mlp.fc2.bias": bias, ...lacking } = SMALL;
  await assertRefused(() => survey(lacking), "it lacks blocks.7.mlp.fc2.bias");
  await assertRefused(
    () => survey({ ...lacking, "blocks.7.mlp.fc2.bias": [2, bias[0] / 2] }),
    "is [2, 192] and not [384]",
  );
  const diverged = fileOfShapes(under("model.", RESNET), () => Float32Array.of(NaN));
  await assertRefused(() => decodeBareModel(diverged), "model.conv1.weight holds NaN");
});

test("a network or a file over its limit is refused from the list of tensors", async () => {
  await assertRefused(
    () => survey(vitShapes("vit_giant_patch14_224")),
    "The network in weights has 3858 MiB",
  );
  await assertRefused(() => survey({ ...RESNET, optimizer: [2 ** 32] }), "limit of 16384 MiB");
  assert.match((await survey({ ...RESNET, optimizer: [2 ** 30] })).notes[0], "Left: optimizer (1)");
});

// test/reference/checkpoint-cnns.js runs these too, which takes minutes.
test("each library's names for a CNN lead to a whole model, with its head", async () => {
  const found = [];
  for (const { shapes, output } of Object.values(expected.cnns)) {
    const { architecture, classes } = await survey(shapes);
    assert.is(classes.length || 512, output.length / 2);
    found.push(architecture.name);
  }
  assert.equal(found, [
    "resnet50",
    "resnet18",
    "resnet18",
    "densenet121",
    "efficientnet_b0",
    "convnext_tiny",
    "convnext_tiny",
    "inception_v3",
    "vgg16",
    "legacy_xception",
  ]);
});

const CAUSES = {
  "RoPE with positions": "rotary positions of another kind",
  "RoPE with no class token": "rotary positions of another kind",
  "EVA-02": "rotary positions of another kind",
  BEiT: "relative positions",
  CLIP: "it lacks patch_embed.proj.bias",
  SigLIP: "it also has attn_pool",
  "distilled DeiT": "make no square grid",
  qk_norm: "it also has blocks.0.attn.q_norm",
  "no QKV bias": "it lacks blocks.0.attn.qkv.bias",
  resnet34: "it also has layer1.2",
  resnet101: "it also has layer3.6",
  resnet50d: "no network that lumengrad knows",
  seresnet50: "it also has layer1.0.se",
  resnext50_32x4d: "layer1.0.conv1.weight is [128, 64, 1, 1]",
  convnext_small: "it also has stages.2.blocks.9",
  efficientnet_b1: "it also has blocks.0.1",
  densenet169: "comes closest to densenet",
  vgg19: "comes closest to vgg16",
  swin_tiny_patch4_window7_224: "relative positions",
};
for (const [name, shapes] of Object.entries(expected.refused))
  test(`refuses ${name}`, () =>
    assertRefused(() => survey(shapes, "pos_embed" in shapes ? { heads: 2 } : {}), CAUSES[name]));

test.run();
