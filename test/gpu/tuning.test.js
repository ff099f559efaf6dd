import { test } from "uvu";
import * as assert from "uvu/assert";
import { coresAndPrecisions } from "#dist/autograd/tuner/candidates.js";
import { isSoftware } from "#dist/gpu/adapter.js";
import { chooseTuning, DEFAULT_TILES } from "#dist/gpu/tuning.js";
import { releasedTuning } from "#dist/records/migrations/run.js";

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

test("matrices that a chip only emulates are neither the default nor tuned, but can be asked for", () => {
  const chips = { intel: ["gen-12lp", "gen-12hp", "xe-lpg"], amd: ["gcn-5", "rdna-1", "rdna-2"] };
  for (const [vendor, architectures] of Object.entries(chips)) {
    for (const architecture of architectures) {
      const facts = { vendor, architecture };
      assert.equal([choose(facts), choose(facts, { core: "matrix" })], ["portable mixed", "matrix mixed"]);
      const tried = coresAndPrecisions({ ...facts, f16: true, fragments: halves }, {});
      assert.equal(
        tried.map(({ core }) => core),
        ["portable", "portable"],
      );
    }
  }
  for (const [vendor, architecture] of [
    ["intel", "xe-2lpg"],
    ["amd", "rdna-3"],
    ["amd", ""],
  ])
    assert.is(choose({ vendor, architecture }), "matrix mixed");
});

test("what the adapter lacks is refused with the option to use", () => {
  assert.throws(() => choose({ f16: false }, { precision: "mixed" }), /Card lacks. Use ‹precision: f32›/);
  assert.throws(() => choose({ fragments: [] }, { core: "matrix" }), /Use ‹core: auto›/);
  assert.throws(() => choose({}, { core: "matrix", precision: "f32" }), /Use ‹precision: mixed›/);
});

test("a record of the first release's kernels keeps its choices, and gets tiles that fit", () => {
  const wide = { rows: 256, quads: 2, depth: 64 };
  const tiles = { ...DEFAULT_TILES, matrix: { subgroups: [4, 2], fragments: [4, 4], depth: 32 }, wide };
  const read = releasedTuning.parse({ core: "matrix", precision: "mixed", tiles, busyGroups: 512 });
  assert.equal([read.core, read.precision, read.busyGroups], ["matrix", "mixed", 512]);
  assert.equal([read.tiles, read.convolutionTiles], Array(2).fill({ ...DEFAULT_TILES, wide }));
  assert.equal(releasedTuning.parse({ ...read, tiles }).tiles, tiles);
});

test("Apple's GPU on Mesa is no software adapter, whatever Dawn says", () => {
  const info = { vendor: "mesa", architecture: "software", isFallbackAdapter: false };
  assert.not.ok(isSoftware({ ...info, device: "apple-m1-g13g-a0-" }));
  assert.ok(isSoftware({ ...info, device: "llvmpipe-llvm-23-1-1-256-bits-" }));
});

test.run();
