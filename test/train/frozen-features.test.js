import { join } from "node:path";
import * as assert from "uvu/assert";
import { FIXTURES } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose } from "../support/expect.js";
import { trainerFor } from "./reference-run.js";

const test = deviceSuite("frozen features");

test("a frozen ViT's features are computed once, and train its head as its images would", async ({
  device,
}) => {
  const [folder, results] = [join(FIXTURES, "paired-vit"), []];
  const frozen = { freeze: "backbone", alignment: "none" };
  const { trainer, examples } = await trainerFor(device, folder, frozen);
  assert.instance(examples[0].image, Float32Array);
  // Random crops need the backbone at every step. This one is given whole images in their place.
  const { trainer: whole } = await trainerFor(device, folder, { ...frozen, augment: "crop" });
  const pictured = await trainerFor(device, folder, { alignment: "none" });
  for (const [{ step }, batch] of [
    [trainer, examples],
    [whole, pictured.examples],
  ])
    results.push([(await step.run(batch, 0.1)).image, (await step.run(batch, 0.1)).image]);
  assert.is.not(results[0][1], results[0][0]);
  expectClose(results[0], results[1], 1e-5);
  for (const each of [trainer, whole, pictured.trainer]) each.dispose();
});

test.run();
