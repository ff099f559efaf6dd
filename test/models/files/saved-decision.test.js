// What a saved model tells a program that runs it without lumengrad, and how released formats are read.
import { env, InferenceSession, Tensor } from "onnxruntime-web";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { answerOf, calibrated } from "#dist/evaluate/decision.js";
import { decodeModel, encodeModel } from "#dist/models/io/model.js";
import { answer } from "#dist/models/io/onnx/answer.js";
import { ElementType, Graph } from "#dist/models/io/onnx/graph.js";
import { decodeSafetensors, encodeSafetensors } from "#dist/models/io/safetensors.js";
import { readModel } from "#dist/node/index.js";
import { Random } from "#dist/random.js";
import { FIXTURES } from "../../support/command.js";
import { expectClose } from "../../support/expect.js";

env.wasm.numThreads = 1;
const random = new Random("saved decisions");
const many = (length, make) => Array.from({ length }, (_, at) => make(at));
const plain = await readModel(`${FIXTURES}/74e4d13/vit`);
const [first, second] = plain.classes;
const decided = { ...plain, decision: { temperature: 0.37, positive: second, threshold: 0.2 } };

const decode = (files) => decodeModel(async (name) => files.get(name), "saved");
const configOf = (files) => JSON.parse(new TextDecoder().decode(files.get("config.json")));
const tensorsOf = (files) => decodeSafetensors(files.get("model.safetensors"), "saved").weights;

function softmax(logits) {
  const powers = logits.map(Math.exp);
  return powers.map((power) => power / powers.reduce((a, b) => a + b));
}

function logitsOf(weights, features) {
  const [matrix, bias] = ["head.weight", "head.bias"].map((name) => weights.get(name).values);
  return [...bias].map((start, row) =>
    features.reduce((sum, value, at) => sum + value * matrix[row * features.length + at], start),
  );
}

test("the saved head's largest logit is the answer, and with no threshold its softmax is calibrated", () => {
  const tempered = { ...plain, decision: { temperature: 0.37 } };
  const [folded, scaled] = [decided, tempered].map((model) => tensorsOf(encodeModel(model)));
  const overruled = many(200, () => {
    const features = many(plain.architecture.width, () => 3 * random.normal());
    const probabilities = softmax(logitsOf(plain.weights, features).map((logit) => logit / 0.37));
    expectClose(softmax(logitsOf(scaled, features)), probabilities, 1e-5);
    const [a, b] = logitsOf(folded, features);
    assert.is(b > a ? second : first, answerOf(decided, probabilities).label);
    return b > a && probabilities[1] < 0.5;
  });
  assert.ok(overruled.includes(true));
});

test("the largest logit is the answer of a model with class weights too", () => {
  const classWeights = { [first]: 0.6, [second]: 3 };
  for (const decision of [
    { temperature: 0.37, classWeights },
    { ...decided.decision, classWeights },
  ]) {
    const model = { ...plain, decision };
    const saved = tensorsOf(encodeModel(model));
    many(200, () => {
      const features = many(plain.architecture.width, () => 3 * random.normal());
      const [a, b] = logitsOf(saved, features);
      const probabilities = calibrated(softmax(logitsOf(plain.weights, features)), model);
      assert.is(b > a ? second : first, answerOf(model, probabilities).label);
    });
  }
});

test("the head comes back as it was trained, even after another program has saved the weights again", async () => {
  const files = encodeModel(decided);
  assert.equal(await decode(files), decided);
  files.set("model.safetensors", encodeSafetensors(tensorsOf(files)));
  const { weights } = await decode(files);
  for (const name of ["head.weight", "head.bias"])
    expectClose(weights.get(name).values, plain.weights.get(name).values, 1e-6);
});

test("a step that timm lacks stops its transform, with instructions, and lumengrad still reads the filter", async () => {
  const { preprocessing } = plain;
  assert.is(configOf(encodeModel(decided)).pretrained_cfg.interpolation, preprocessing.interpolation);
  for (const [change, instruction] of [
    [{ preprocessing: { ...preprocessing, standardise: { mean: 0.6, std: 0.15 } } }, "(0.6 + 0.15 * (x"],
    [{ preprocessing: { ...preprocessing, clahe: 2 } }, "CLAHE"],
    [{ reading: { modality: "paired" } }, "second image"],
    [{ reading: { modality: "image", boxes: "all" } }, "box"],
    [{ reading: { modality: "image", bitDepth: 12 } }, "white is 4095"],
    [{ decision: { temperature: 1, abstainBelow: 0.7 } }, "below 0.7"],
  ]) {
    const files = encodeModel({ ...plain, ...change });
    assert.match(configOf(files).pretrained_cfg.interpolation, instruction);
    assert.equal(await decode(files), { ...plain, ...change });
  }
});

test("a model of format 2 keeps its weights and decision, and its record says how to read images", async () => {
  const files = encodeModel(plain);
  const provenance = { images: [3, 4], groups: 7, modality: "paired", boxes: true, start: [] };
  const config = { ...configOf(files), lumengrad: { format: 2, decision: decided.decision, provenance } };
  files.set("config.json", new TextEncoder().encode(JSON.stringify(config)));
  const { weights, decision, reading } = await decode(files);
  assert.equal([weights, decision], [plain.weights, decided.decision]);
  assert.equal(reading, { modality: "paired", boxes: "some", bitDepth: 16 });
});

test("an ONNX file's answer is lumengrad's, with a threshold, an abstention or both", async () => {
  const classes = ["a", "b", "c"];
  const rows = many(200, () => softmax(many(3, () => 2 * random.normal())).map(Math.fround));
  const threshold = { positive: "b", threshold: 0.2 };
  const weighted = { classWeights: { a: 0.5, b: 1, c: 3 } };
  const abstaining = [{}, threshold, weighted].map((each) => ({ ...each, abstainBelow: 0.7 }));
  for (const decision of [threshold, weighted, ...abstaining]) {
    const graph = new Graph();
    const input = { name: "probabilities", type: ElementType.float, shape: [3] };
    const outputs = [answer(graph, input.name, { classes, decision })];
    const session = await InferenceSession.create(
      graph.encode({ input, outputs, description: "", metadata: {} }),
    );
    const result = await session.run({ probabilities: new Tensor("float32", rows.flat(), [200, 3]) });
    const expected = rows.map((row) => answerOf({ classes, decision }, row));
    assert.equal(
      Array.from(result.answer.data, Number),
      expected.map(({ label, sure }) => (sure ? classes.indexOf(label) : -1)),
    );
    await session.release();
  }
});

test.run();
