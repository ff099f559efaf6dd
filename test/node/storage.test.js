// Saving and locking on file systems less prompt than a local Linux disk.
import { once } from "node:events";
import fs, { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { replaceFile, writeFailure } from "#dist/node/storage/files.js";
import { withLock } from "#dist/node/storage/lock.js";
import { newFolder } from "../support/command.js";
import { failureOf } from "../support/expect.js";

const HELD = Object.assign(new Error("operation not permitted"), { code: "EPERM", syscall: "rename" });

test("a save waits while a scanner holds the file", async () => {
  const [folder, { rename }] = [newFolder(), fs.promises];
  let refusals = 4;
  fs.promises.rename = (...paths) => (refusals-- > 0 ? Promise.reject(HELD) : rename(...paths));
  syncBuiltinESMExports();
  await replaceFile(join(folder, "model"), "new");
  assert.equal(
    [refusals, readdirSync(folder), readFileSync(join(folder, "model"), "utf8")],
    [-1, ["model"], "new"],
  );
  assert.match(writeFailure("model", HELD).message, "open in another program");
});

/** A folder with the lock that a process on `host` left. `refresh` gives it a time that many seconds ago. */
function lockedFolder(host, age) {
  const folder = newFolder();
  const lock = join(folder, ".lock");
  const refresh = (age) => utimesSync(lock, Date.now() / 1000 - age, Date.now() / 1000 - age);
  mkdirSync(lock);
  writeFileSync(join(lock, "host"), host);
  refresh(age);
  return { folder, refresh };
}

test("a lock is judged by whether its time moves, however late or early that time is", async () => {
  const take = ({ folder }) =>
    withLock(folder, async () => readFileSync(join(folder, ".lock", "host"), "utf8"));
  const late = lockedFolder("another-node", 60);
  const shared = newFolder();
  const [refusal, ...holders] = await Promise.all([
    failureOf(() => take(late)),
    take(lockedFolder("another-node", 11 * 60)),
    take(lockedFolder(hostname(), -3600)),
    ...Array.from({ length: 3 }, () => take({ folder: shared })),
    sleep(6000, hostname()).finally(() => late.refresh(59)),
  ]);
  assert.match(refusal, "in use by another lumengrad process");
  assert.equal(new Set(holders), new Set([hostname()]));
  assert.equal(readdirSync(shared), []);
});

test("where times move in steps of 2 s, as on FAT32, a lock is kept and respected", async () => {
  const folder = newFolder();
  const lock = join(folder, ".lock");
  await withLock(folder, async (lost) => {
    const rounding = setInterval(() => {
      const seconds = 2 * Math.floor(statSync(lock).mtimeMs / 2000);
      utimesSync(lock, seconds, seconds);
    }, 5);
    const refusal = await failureOf(() => withLock(folder, async () => {})).finally(() =>
      clearInterval(rounding),
    );
    assert.match(refusal, "in use by another lumengrad process");
    assert.not(lost.aborted);
  });
});

test("a holder whose lock is taken over stops, and leaves the new lock alone", async () => {
  const folder = newFolder();
  await withLock(folder, async (lost) => {
    writeFileSync(join(folder, ".lock", "holder"), "another");
    await once(lost, "abort");
    assert.match(lost.reason.message, "Another process took over");
  });
  assert.equal(readdirSync(folder), [".lock"]);
});

test.run();
