// `lumengrad/browser`, bundled as a user's page would be.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import * as assert from "uvu/assert";
import { FIXTURES } from "../../support/command.js";
import { browserSuite } from "./chromium.js";

const test = browserSuite("the jobs in a page of one's own");
const PROGRAM = `
  import { Module, ops } from "lumengrad";
  import { openJobs } from "lumengrad/browser";
  globalThis.run = async (contents) => {
    const files = contents.map(([path, bytes]) => ({ path, blob: new Blob([bytes]) }));
    const jobs = await openJobs({ files });
    const backbone = new Module([8, 8, 3], (layers, x) => layers.convolution(x, "only", { outputs: 4, size: 3 }));
    const objective = { name: "plain", loss: ({ logits, labels }) => ops.crossEntropy(logits, labels) };
    const settings = { recipe: "small", augment: "none", epochs: 2, validation: 0, batch: 10 };
    const { epochs } = await jobs.train({ data: "data/synthetic.csv", out: "run", backbone, objective, ...settings });
    const { samples } = await jobs.evaluate({ model: "run", data: "data/synthetic.csv" });
    const saved = (await jobs.filesIn("run/model")).map(({ path }) => path);
    await jobs.remove("run");
    return { epochs, samples, saved, left: await jobs.filesIn("run") };
  };`;

test("trains and scores a program's own backbone and loss", async ({ visit, url }) => {
  const resolveDir = fileURLToPath(new URL(".", import.meta.url));
  const { outputFiles } = await build({
    stdin: { contents: PROGRAM, resolveDir },
    bundle: true,
    write: false,
  });
  const page = await visit(url);
  await page.evaluate(outputFiles[0].text);
  const folder = join(FIXTURES, "version-0.1");
  const names = readdirSync(join(folder, "data"), { recursive: true }).filter((name) => name.includes("."));
  const contents = names.map((name) => [
    `data/${name}`,
    new Uint8Array(readFileSync(join(folder, "data", name))),
  ]);
  assert.equal(await page.evaluate((files) => globalThis.run(files), contents), {
    epochs: 2,
    samples: 10,
    saved: ["config.json", "model.safetensors"],
    left: [],
  });
});

test.run();
