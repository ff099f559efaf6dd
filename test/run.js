// Runs the test files under the given folders of test/, several at a time, each in a process of its own.
// With no arguments, it runs all but the folders that only CI does.
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";

const CI_ONLY = ["extra", "shared"];
const root = fileURLToPath(new URL(".", import.meta.url));
const chosen = process.argv.slice(2);
const waiting = readdirSync(root, { recursive: true })
  .filter((file) => file.endsWith(".test.js"))
  .filter((file) => {
    const [folder] = file.split(sep);
    return chosen.length > 0 ? chosen.includes(folder) : !CI_ONLY.includes(folder);
  })
  .sort()
  // Folders go in the order that they were named in, so that a caller can put one that ends with a long test first.
  .sort((a, b) => chosen.indexOf(a.split(sep)[0]) - chosen.indexOf(b.split(sep)[0]));
const totals = { passed: 0, failed: 0, skipped: 0 };

async function runFile(file) {
  const started = performance.now();
  const { error, output } = await new Promise((resolve) => {
    execFile(process.execPath, [root + file], { maxBuffer: Infinity }, (error, stdout, stderr) => {
      resolve({ error, output: stripVTControlCharacters(stdout + stderr) });
    });
  });
  // uvu ends with these counts. A file that crashes before them counts as one failure.
  const countOf = (name) => Number(output.match(new RegExp(`^ *${name}: +(\\d+)`, "m"))?.[1] ?? 0);
  const passed = countOf("Passed");
  const failed = Math.max(countOf("Total") - passed, error || !output.includes("Total:") ? 1 : 0);
  totals.passed += passed;
  totals.failed += failed;
  totals.skipped += countOf("Skipped");
  const seconds = ((performance.now() - started) / 1000).toFixed(0);
  console.log(
    `${failed ? "FAIL" : "ok  "} ${file} (${passed} tests, ${seconds} s)${failed ? `\n${output}` : ""}`,
  );
}

async function worker() {
  while (waiting.length > 0) await runFile(waiting.shift());
}

await Promise.all(Array.from({ length: Math.min(availableParallelism(), 4) }, worker));
const { passed, failed, skipped } = totals;
console.log(`${passed} passed, ${failed} failed${skipped ? `, ${skipped} skipped` : ""}`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
