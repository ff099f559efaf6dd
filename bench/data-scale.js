// Times `check` and `predict` on a number of tiny synthetic images and on ten times as many, with a tiny model,
// so that reading is most of the work. Usage: node bench/data-scale.js [SMALLER_COUNT [check|predict]]
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { syntheticPair } from "../dist/data/synthetic.js";
import { encodePng } from "../dist/node/images/png.js";

const [smaller, only] = [Number(process.argv[2] ?? 5000), process.argv[3]];
const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
// Memory is sampled, since the system's own peak would include this process's, from which the command is forked.
const REPORT_USAGE = `data:text/javascript,import { isMainThread } from "node:worker_threads";
  let peak = 0;
  if (isMainThread) setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 20).unref();
  if (isMainThread) process.on("exit", () => console.error(JSON.stringify({ ...process.cpuUsage(), peak })));`;
const folder = mkdtempSync(join(tmpdir(), "lumengrad-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

function run(...args) {
  const started = performance.now();
  const settings = { cwd: folder, encoding: "utf8", stdio: ["ignore", "ignore", "pipe"] };
  const { status, stderr } = spawnSync(process.execPath, ["--import", REPORT_USAGE, MAIN, ...args], settings);
  if (status !== 0) throw new Error(stderr);
  const { user, system, peak } = JSON.parse(stderr.trim().split("\n").at(-1));
  return {
    "wall s": (performance.now() - started) / 1e3,
    "CPU s": (user + system) / 1e6,
    "peak MB": peak / 1e6,
  };
}

mkdirSync(join(folder, "images"));
const rows = Array.from({ length: 10 * smaller }, (_, index) => {
  const { image, label } = syntheticPair(index, 0, 24);
  writeFileSync(join(folder, "images", `${index}.png`), encodePng(image));
  return `images/${index}.png,${label},patient-${index >> 2}`;
});
for (const count of [40, smaller, 10 * smaller])
  writeFileSync(join(folder, `${count}.csv`), ["image,label,group", ...rows.slice(0, count)].join("\n"));
const architecture = {
  name: "vit_tiny_patch16_224",
  patchSize: 4,
  width: 16,
  depth: 1,
  heads: 2,
  mlpWidth: 16,
};
writeFileSync(
  join(folder, "tiny.json"),
  JSON.stringify({ base: "small", architecture, imageSize: 8, epochs: 1, batch: 10 }),
);
run("train", "40.csv", "--recipe", "tiny.json", "--out", "run", "--no-tune");

const commands = {
  check: (data) => ["check", data, "--recipe", "tiny.json", "--no-estimate", "--sheet", "sheet.png"],
  predict: (data) => ["predict", "run", data],
};
const table = {};
for (const [name, argsFor] of Object.entries(commands)) {
  if (only && name !== only) continue;
  // The first run compiles the kernels, which the driver then keeps.
  run(...argsFor("40.csv"));
  const [few, many] = [smaller, 10 * smaller].map((count) => run(...argsFor(`${count}.csv`)));
  const row = (valueOf) =>
    Object.fromEntries(Object.keys(few).map((key) => [key, Number(valueOf(key).toFixed(2))]));
  table[`${name} ${smaller}`] = row((key) => few[key]);
  table[`${name} ${10 * smaller}`] = row((key) => many[key]);
  table[`${name} ratio`] = row((key) => many[key] / few[key]);
}
console.table(table);
