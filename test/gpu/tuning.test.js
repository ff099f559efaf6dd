import { test } from "uvu";
import * as assert from "uvu/assert";
import { chooseTuning } from "#dist/gpu/tuning.js";

const halves = [{ operand: "f16", M: 16, N: 16, K: 16 }];
const choose = (facts, choice = {}) => {
  const { core, precision } = chooseTuning({ name: "Card", f16: true, fragments: halves, ...facts }, choice);
  return `${core} ${precision}`;
};

test("auto follows the adapter's family and what it offers", () => {
  assert.is(choose({ vendor: "nvidia" }), "matrix mixed");
  assert.is(choose({ vendor: "nvidia" }, { precision: "f32" }), "portable f32");
  assert.is(choose({ vendor: "nvidia", fragments: [] }), "portable mixed");
  assert.is(choose({ vendor: "nvidia", fragments: [], f16: false }), "portable f32");
  assert.is(
    choose({ vendor: "apple", fragments: [{ operand: "f32", M: 8, N: 8, K: 8 }] }, { precision: "f32" }),
    "matrix f32",
  );
  assert.is(choose({ vendor: "unheard-of" }), "portable f32");
  assert.is(choose({ vendor: "mesa", software: true }), "wide f32");
  assert.is(choose({ vendor: "mesa", software: true }, { core: "matrix" }), "matrix mixed");
});

test("what the adapter lacks is refused with the flag to use", () => {
  assert.throws(() => choose({ f16: false }, { precision: "mixed" }), /Card lacks. Use --precision f32/);
  assert.throws(() => choose({ fragments: [] }, { core: "matrix" }), /Use --core auto/);
  assert.throws(() => choose({}, { core: "matrix", precision: "f32" }), /Use --precision mixed/);
});

test.run();
