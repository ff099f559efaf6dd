import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { spreadGrid } from "#dist/gpu/dispatch.js";
import { Storage } from "#dist/gpu/memory.js";
import { planMemory } from "#dist/gpu/planner.js";

const kernel = {
  name: "step",
  buffers: [
    { name: "y", written: true },
    { name: "x", written: false },
  ],
};
const dispatch = (written, read) => ({ kernel, regions: [{ storage: written }, read && { storage: read }] });

test("whatever is read still holds what was written to it, in a buffer large enough", () => {
  const steps = fc.array(fc.record({ bytes: fc.integer({ min: 1, max: 99 }), back: fc.nat(8) }), {
    minLength: 1,
  });
  const property = fc.property(steps, (described) => {
    const storages = described.map(({ bytes }) => new Storage(bytes, false));
    const dispatches = described.map(({ back }, at) => dispatch(storages[at], storages[at - 1 - back]));
    const { sizes, slotOf } = planMemory(dispatches);
    const contents = [];
    for (const {
      regions: [written, read],
    } of dispatches) {
      contents[slotOf.get(written.storage)] = written.storage;
      assert.ok(sizes[slotOf.get(written.storage)] >= written.storage.bytes);
      if (read) assert.is(contents[slotOf.get(read.storage)], read.storage);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("a chain of any length takes two buffers, and what is kept takes none of them", () => {
  const storages = Array.from({ length: 50 }, (_, at) => new Storage(16, at === 49));
  const { sizes, slotOf } = planMemory(storages.map((storage, at) => dispatch(storage, storages[at - 1])));
  assert.equal(sizes, [16, 16]);
  assert.not(slotOf.has(storages[49]));
});

test("reading what nothing wrote is an error", () => {
  assert.throws(() => planMemory([dispatch(new Storage(16, false), new Storage(16, false))]), /step reads x/);
});

test("a spread grid holds every workgroup, within the limit", () => {
  const property = fc.property(fc.integer({ min: 1, max: 40 }), fc.nat(), (limit, draw) => {
    const groups = 1 + (draw % limit ** 3);
    const [x, y, z] = spreadGrid(groups, limit);
    return Math.max(x, y, z) <= limit && x * y * z >= groups;
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  assert.throws(() => spreadGrid(28, 3), /more than this device can launch/);
});

test.run();
