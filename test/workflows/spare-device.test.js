import { test } from "uvu";
import * as assert from "uvu/assert";
import { nodePlatform } from "#dist/node/platform.js";
import { study } from "#dist/workflows/study.js";
import { train } from "#dist/workflows/train.js";
import { manifest, manifestOf, rows, TINY } from "../cli/tiny.js";
import { newFolder } from "../support/command.js";
import { failureOf } from "../support/expect.js";
import { resultsOf } from "../support/runs.js";

/** A platform that notes what happens to devices. With `slow`, no image is read until a step's kernels have compiled. */
function watched({ slow }) {
  const deeds = [];
  let onWarm;
  const warmed = new Promise((resolve) => (onWarm = resolve));
  const platform = {
    ...nodePlatform,
    async *prepareAll(requests) {
      if (slow) await warmed;
      yield* nodePlatform.prepareAll(requests);
    },
    async openDevice(choice) {
      const device = await nodePlatform.openDevice(choice);
      const { warm, destroy } = device;
      deeds.push("opened");
      device.warm = (...given) => warm.apply(device, given).then(() => onWarm(deeds.push("compiled")));
      device.destroy = () => destroy.call(device, deeds.push("closed"));
      return device;
    },
  };
  return { platform, deeds };
}

const common = { data: manifest, recipe: TINY[1] };

test("kernels compile while the images are read, on the device that then trains, to the same bits", async () => {
  const [{ platform, deeds }, early, late] = [watched({ slow: true }), newFolder(), newFolder()];
  await train(platform, { ...common, out: early });
  await train(nodePlatform, { ...common, out: late });
  assert.equal(deeds, ["opened", "compiled", "closed"]);
  assert.equal(resultsOf(early), resultsOf(late));
});

test("that device is closed when the data is refused", async () => {
  const { platform, deeds } = watched({ slow: true });
  const data = manifestOf(rows.map((row) => row.with(2, "one class")));
  assert.match(await failureOf(() => train(platform, { ...common, data, out: newFolder() })), /class/);
  assert.equal(deeds, ["opened", "compiled", "closed"]);
});

test("a study's runs share one device", async () => {
  const { platform, deeds } = watched({ slow: false });
  await study(platform, { ...common, precision: "f32", folds: 2, images: false, out: newFolder() });
  assert.equal(
    deeds.filter((deed) => deed !== "compiled"),
    ["opened", "closed"],
  );
});

test.run();
