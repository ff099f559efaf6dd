// The command under `ulimit -v`, on Linux.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { FIXTURES, MAIN } from "../support/command.js";

function predictWithin(kibibytes) {
  // This codec is WebAssembly, which by default reserves more than any such limit.
  const words = ["predict", join(FIXTURES, "74e4d13/vit"), join(FIXTURES, "dicom/jpeg-ls.dcm")];
  const script = `ulimit -c 0; ulimit -v ${kibibytes}; exec "$@"`;
  return spawnSync("sh", ["-c", script, "sh", process.execPath, MAIN, ...words, "--adapter", "software"], {
    encoding: "utf8",
  });
}

test("2 GB is enough to predict", () => {
  const { status, stdout, stderr } = predictWithin(2_000_000);
  assert.is(status, 0, stderr);
  assert.is(stdout, predictWithin("unlimited").stdout);
  assert.not.match(stderr, "ulimit");
});

test("a limit that is too low is named, with the fix", () => {
  const { status, stderr } = predictWithin(950_000);
  assert.is.not(status, 0);
  assert.match(stderr, /only 0\.9 GiB of memory \(ulimit -v 950000\).*ulimit -v unlimited/);
});

test.run();
