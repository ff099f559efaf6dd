// Has a built checkout of commit 74e4d13 write test/fixtures/74e4d13, from the synthetic pairs of version-0.1:
//   node test/reference/released-files-74e4d13.js CHECKOUT
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { brotliCompressSync, constants } from "node:zlib";

const dist = resolve(process.argv[2], "dist");
const urlOf = (module) => pathToFileURL(join(dist, module)).href;
const { readModel, writeModel } = await import(urlOf("node/model-folder.js"));

const fixtures = fileURLToPath(new URL("../fixtures", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "lumengrad-"));
mkdirSync(join(fixtures, "74e4d13"));
process.chdir(join(fixtures, "74e4d13"));

const [DATA, IMAGES] = ["../version-0.1/data/synthetic.csv", "../version-0.1/data/image"];
const TINY = [DATA, "--recipe", "../version-0.1/recipe.json"];
const node = (...args) => execFileSync(process.execPath, args.flat(2), { encoding: "utf8" });
const lumengrad = (...args) => node(join(dist, "cli/main.js"), args);
const json = (...args) => JSON.parse(lumengrad(...args, "--json"));
const COMMANDS = "doctor check train evaluate predict explain study report demo export tune".split(" ");
const [root, nodeOnly] = await Promise.all(
  ["index.js", "node/index.js"].map((module) => import(urlOf(module))),
);
const expected = {
  exports: { root: Object.keys(root), ops: Object.keys(root.ops), node: Object.keys(nodeOnly) },
  flags: Object.fromEntries(
    COMMANDS.map((name) => [name, lumengrad(name, "--help").match(/(?<=^ {2})--[\w-]+/gm)]),
  ),
};

lumengrad("train", TINY, "--out", join(scratch, "vit"));
cpSync(join(scratch, "vit/model"), "vit", { recursive: true });
expected.vit = json("predict", "vit", IMAGES);
expected.evaluate = json("evaluate", "vit", DATA);
expected.check = json("check", TINY, "--no-estimate", "--sheet", join(scratch, "sheet.png"));
expected.check.sheet = "sheet.png";

// This run starts from that model, and dies one step into its second epoch.
const RUN = ["train", ...TINY, "--init", "vit", "--validation", "0.2", "--seed", "1"];
const dying = `import { RunFolder } from "${urlOf("node/run-folder.js")}";
  const { saveCheckpoint } = RunFolder.prototype;
  RunFolder.prototype.secondsBetweenCheckpoints = 0;
  RunFolder.prototype.saveCheckpoint = async function (checkpoint) {
    await saveCheckpoint.call(this, checkpoint);
    if (checkpoint.log.length === 1 && checkpoint.partial) process.exit(0);
  };`;
node(
  "--import",
  `data:text/javascript,${encodeURIComponent(dying)}`,
  join(dist, "cli/main.js"),
  RUN,
  "--out",
  "run",
);
rmSync("run/.lock", { recursive: true, force: true });
cpSync("run", join(scratch, "run"), { recursive: true });
expected.train = { ...json(RUN, "--out", join(scratch, "run")), model: "model" };
expected.run = json("predict", join(scratch, "run"), IMAGES);

// This study has finished one of its two runs.
const STUDY = ["study", ...TINY, "--folds", "2", "--no-images"];
lumengrad(STUDY, "--task", "1", "--out", "study");
cpSync("study", join(scratch, "study"), { recursive: true });
expected.study = json(STUDY, "--out", join(scratch, "study"));
cpSync(join(scratch, "study/predictions.csv"), "study-predictions.csv");

// The smallest hybrid has 46 MB of weights. With each tensor's first values repeated, they compress to 20 KB.
const HYBRID = [
  "--recipe",
  "cervical-hybrid",
  "--arch",
  "hybrid:resnet18",
  "--init",
  "none",
  "--image-size",
  "32",
];
const BRIEFLY = [
  "--epochs",
  "1",
  "--freeze",
  "backbone",
  "--augment",
  "none",
  "--validation",
  "0",
  "--test",
  "0",
];
lumengrad("train", DATA, HYBRID, BRIEFLY, "--out", join(scratch, "hybrid"));
const hybrid = await readModel(join(scratch, "hybrid"));
for (const { values } of hybrid.weights.values()) values.forEach((_, at) => (values[at] = values[at % 101]));
await writeModel("hybrid", hybrid);
expected.hybrid = json("predict", "hybrid", IMAGES);
const params = { [constants.BROTLI_PARAM_QUALITY]: 5 };
writeFileSync(
  "hybrid/model.safetensors.br",
  brotliCompressSync(readFileSync("hybrid/model.safetensors"), { params }),
);
rmSync("hybrid/model.safetensors");

// A record holds absolute paths, which would name the machine that made it.
for (const file of ["run/recipe.json", "study/study.json", "study/full/fold-1/recipe.json"])
  writeFileSync(file, readFileSync(file, "utf8").replaceAll(fixtures, ".."));
writeFileSync("expected.json", `${JSON.stringify(expected)}\n`);
rmSync(scratch, { recursive: true });
