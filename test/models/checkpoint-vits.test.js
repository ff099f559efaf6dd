import { deviceSuite } from "../support/devices.js";
import { expected, outputOf, readFixture } from "./files/checkpoints.js";
import { assertClose } from "./files/fixtures.js";

const test = deviceSuite("seeded ViTs in their publishers' layouts");

for (const [reference, output] of Object.entries(expected.vits)) {
  test(`${reference} computes what PyTorch does`, async ({ device }) => {
    assertClose(await outputOf(device, await readFixture(reference)), output, 1e-4);
  });
}

test.run();
