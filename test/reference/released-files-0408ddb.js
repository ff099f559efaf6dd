// Has a built checkout of commit 0408ddb write test/fixtures/0408ddb, from the synthetic pairs of version-0.1:
//   node test/reference/released-files-0408ddb.js CHECKOUT
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { globSync } from "tinyglobby";

const dist = resolve(process.argv[2], "dist");
const fixtures = fileURLToPath(new URL("../fixtures", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "lumengrad-"));
mkdirSync(join(fixtures, "0408ddb"), { recursive: true });
process.chdir(join(fixtures, "0408ddb"));

const node = (...args) => execFileSync(process.execPath, args.flat(2), { encoding: "utf8" });
const lumengrad = (...args) => node(join(dist, "cli/main.js"), args);
const json = (...args) => JSON.parse(lumengrad(...args, "--json"));
const IMAGES = "../version-0.1/data/image";

// That release read neither a "patient" nor a "split" column unasked, so its runs have other groups than today's.
const [, ...rows] = readFileSync("../version-0.1/data/synthetic.csv", "utf8").trim().split(/\r?\n/);
const sheet = rows.map((row, at) => {
  const [image, paired, label] = row.split(",");
  const paths = [image, paired].map((path) => `../version-0.1/data/${path}`);
  return [...paths, label, `P${at >> 1}`, at < 2 ? "test" : "train"].join(",");
});
writeFileSync("data.csv", `${["image,paired,label,patient,split", ...sheet].join("\n")}\n`);
const TINY = ["data.csv", "--recipe", "../version-0.1/recipe.json"];

const COMMANDS = "doctor check train evaluate predict explain study report demo export tune".split(" ");
const modules = ["index.js", "node/index.js"].map((module) => import(pathToFileURL(join(dist, module)).href));
const [root, nodeOnly] = await Promise.all(modules);
const expected = {
  exports: { root: Object.keys(root), ops: Object.keys(root.ops), node: Object.keys(nodeOnly) },
  flags: Object.fromEntries(
    COMMANDS.map((name) => [name, lumengrad(name, "--help").match(/(?<=^ {2})--[\w-]+/gm)]),
  ),
};

// A finished run, whose model is standardised and has an operating point.
const POINT = ["--positive", "synthetic-lobed", "--threshold", "0.4"];
lumengrad("train", TINY, "--standardise", "--validation", "0.3", POINT, "--out", "parent");
expected.parent = json("predict", "parent", IMAGES);
expected.evaluate = json("evaluate", "parent", "data.csv");

/** Runs a command that dies once a checkpoint fits the condition. */
function dieWhen(condition, ...args) {
  const dying = `import { RunFolder } from "${pathToFileURL(join(dist, "workflows/folders/run-folder.js")).href}";
    const { saveCheckpoint } = RunFolder.prototype;
    RunFolder.prototype.secondsBetweenCheckpoints = 0;
    RunFolder.prototype.saveCheckpoint = async function (checkpoint) {
      await saveCheckpoint.call(this, checkpoint);
      if (${condition}) process.exit(0);
    };`;
  node("--import", `data:text/javascript,${encodeURIComponent(dying)}`, join(dist, "cli/main.js"), args);
}
const removeLocks = () =>
  globSync("**/.lock", { dot: true, onlyFiles: false, expandDirectories: false }).forEach((lock) =>
    rmSync(lock, { recursive: true }),
  );

// This run starts from that one, and dies in its second epoch.
const RUN = ["train", ...TINY, "--init", "parent", "--validation", "0.2", "--test", "0.2", "--seed", "1"];
dieWhen("checkpoint.log.length === 1 && checkpoint.partial", RUN, "--out", "run");
removeLocks();
cpSync("run", join(scratch, "run"), { recursive: true });
expected.train = { ...json(RUN, "--out", join(scratch, "run")), model: "model" };
expected.run = json("predict", join(scratch, "run"), IMAGES);

// This study finished with 2 epochs and was given 4, which only the first of its runs has had.
const STUDY = ["study", ...TINY, "--folds", "2", "--no-images"];
lumengrad(STUDY, "--epochs", "2", "--task", "1", "--out", "study");
lumengrad(STUDY, "--epochs", "2", "--task", "2", "--out", "study");
lumengrad(STUDY, "--task", "1", "--out", "study");
cpSync("study", join(scratch, "study"), { recursive: true });
expected.study = json(STUDY, "--out", join(scratch, "study"));
cpSync(join(scratch, "study/predictions.csv"), "study-predictions.csv");

// A record holds absolute paths, which would name the machine that made it.
for (const file of globSync("**/{recipe,study}.json"))
  writeFileSync(file, readFileSync(file, "utf8").replaceAll(fixtures, ".."));
writeFileSync("expected.json", `${JSON.stringify(expected)}\n`);
rmSync(scratch, { recursive: true });
