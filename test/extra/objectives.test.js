import { join } from "node:path";
import { test } from "uvu";
import { FIXTURES, readJson } from "../support/command.js";
import { supports } from "../support/devices.js";
import { expectLosses, train } from "../train/reference-run.js";

const { flags, losses } = readJson(join(FIXTURES, "objectives", "expected.json"));

for (const [alignment, expected] of Object.entries(losses)) {
  (supports({ precision: "mixed" }) ? test : test.skip)(
    `${alignment} follows the losses within 2% in mixed precision`,
    () => {
      const run = train(join(FIXTURES, "paired-vit"), [
        ...flags,
        "--alignment",
        alignment,
        "--precision",
        "mixed",
      ]);
      expectLosses(run, expected, (loss) => 0.02 * loss);
    },
  );
}

test.run();
