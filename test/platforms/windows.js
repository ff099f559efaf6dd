// What is particular to Windows, through its own shell. Run it there, or with wine.sh.
import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { replaceFile } from "#dist/node/storage/files.js";
import { MAIN, newFolder } from "../support/command.js";
import { FOLDER } from "./reference.js";

const home = newFolder();
await cp(FOLDER, join(home, "données [1]"), { recursive: true });

/** Through cmd.exe, which expands nothing. Output goes to a file, since Node cannot use Wine's pipes. */
function typed(line) {
  const log = join(home, "log.txt");
  const output = openSync(log, "w");
  const { status } = spawnSync(`"${process.execPath}" "${MAIN}" ${line}`, {
    shell: true,
    cwd: home,
    stdio: ["ignore", output, output],
  });
  closeSync(output);
  const text = readFileSync(log, "utf8");
  assert.is(status, 0, text);
  return text;
}

test("train, with backslashes and a quoted folder that ends in one", () => {
  const flags = String.raw`--epochs 1 --batch 5 --validation 0 --augment none --out runs\first`;
  assert.match(
    typed(String.raw`train "données [1]\pairs.csv" ${flags} --init "données [1]\init\"`),
    String.raw`runs\first\model`,
  );
});

test("predict, with a wildcard and a drive letter", () => {
  const printed = typed(String.raw`predict .\runs\first\ "${home}\données [1]\images\IMAGE-?.png"`);
  assert.is(printed.match(/données \[1\].images.image-\d\.png,/g).length, 5, printed);
});

test("a save waits while another handle has the file open", async () => {
  const path = join(home, "checkpoint");
  writeFileSync(path, "old");
  let held = openSync(path, "r");
  setTimeout(() => (held = closeSync(held)), 1000);
  await replaceFile(path, "new");
  assert.equal([held, readFileSync(path, "utf8")], [undefined, "new"]);
});

test.run();
