import { decodeModel, encodeModel } from "#dist/models/io/model.js";
import { deviceSuite } from "../support/devices.js";
import { expected, outputOf, readFixture } from "./files/checkpoints.js";
import { assertClose } from "./files/fixtures.js";

const test = deviceSuite("seeded ViTs in their publishers' layouts");

for (const [reference, output] of Object.entries(expected.vits)) {
  test(`${reference} computes what PyTorch does`, async ({ device }) => {
    assertClose(await outputOf(device, await readFixture(reference)), output, 1e-4);
  });
}

for (const reference of ["unicas.pth", "h0-mini/", "dinov3/", "dinov3-plus/", "timm-dinov3/"]) {
  test(`${reference} is the same network once it is saved`, async ({ device }) => {
    const files = encodeModel(await readFixture(reference));
    const saved = await decodeModel(async (file) => files.get(file), reference);
    assertClose(await outputOf(device, saved), expected.vits[reference], 1e-4);
  });
}

test.run();
