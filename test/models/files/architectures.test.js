import { test } from "uvu";
import * as assert from "uvu/assert";
import { architectureNamed, architectureNames } from "#dist/models/vit/architectures.js";
import { modelShapes } from "#dist/models/layout.js";
import { assertRefused, readJson } from "./fixtures.js";

const fromTimm = readJson("architectures.json");

test("knows exactly the plain ViTs that timm has, and the chosen ones with registers or rotary positions", () => {
  assert.equal(architectureNames, Object.keys(fromTimm).sort());
});

test("describes each as timm builds it, down to the number of parameters", () => {
  for (const [name, { backboneParameters, ...fields }] of Object.entries(fromTimm)) {
    const architecture = architectureNamed(name);
    assert.equal(architecture, { family: "vit", ...{ name, ...fields } });
    const counts = [...modelShapes(architecture, 0).values()].map((shape) => shape.reduce((a, b) => a * b));
    const total = counts.reduce((a, b) => a + b);
    assert.is(total, backboneParameters, name);
  }
});

test("refuses other names, and lists the ones to use", async () => {
  const others = [
    "resnet18",
    "deit_small_distilled_patch16_224",
    "vit_pwee_patch16_reg1_gap_256",
    "vit_7b_patch16_dinov3",
    "vit_base_patch16_clip_224",
  ];
  for (const name of others)
    await assertRefused(() => architectureNamed(name), name, "vit_small_patch16_224");
});

test.run();
