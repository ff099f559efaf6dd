import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readModel } from "#dist/node/storage/model-folder.js";
import { assertRefused, filesOf, fixturePath } from "../models/files/fixtures.js";
import { COMMIT, listing, startMockHub } from "./mock-hub.js";

const MODEL = "hf:lab/tiny-vit";
const FILES = ["config.json", "model.safetensors", "preprocessor_config.json"];
const FOLDER_ADVICE = "hf download lab/tiny-vit --local-dir FOLDER";
const expected = await readModel(fixturePath("transformers-vit"));
const environment = process.env;

let hub, home;
const cached = (...path) => join(home, "hub", "models--lab--tiny-vit", ...path);

test.before.each(async () => {
  hub = await startMockHub("lab/tiny-vit", filesOf("transformers-vit"));
  home = mkdtempSync(join(tmpdir(), "lumengrad-"));
  process.env = { HF_HOME: home, HF_ENDPOINT: `${hub.url}/` };
});
test.after.each(() => {
  process.env = environment;
  hub.stop();
  rmSync(home, { recursive: true });
});

test("downloads only the model's files, with progress, into the layout that Python reads", async () => {
  const progress = new Map();
  const onProgress = (file, done, total) => progress.set(file, [done, total]);
  assert.equal(await readModel(MODEL, { onProgress }), expected);
  assert.is(readFileSync(cached("refs", "main"), "utf8"), COMMIT);
  assert.equal(readdirSync(cached("snapshots", COMMIT)).sort(), FILES);
  for (const file of FILES) {
    const { size, oid, lfs } = listing(file, hub.files.get(file));
    assert.equal(progress.get(file), [size, size]);
    assert.equal(readFileSync(cached("blobs", lfs?.oid ?? oid)), hub.files.get(file));
  }
});

test("fetches no preprocessor for a model in timm's layout", async () => {
  hub.files = filesOf("timm-layer-scale");
  assert.equal(await readModel(MODEL), await readModel(fixturePath("timm-layer-scale")));
});

test("asks nothing of the network once cached", async () => {
  await readModel(MODEL);
  hub.requests = [];
  assert.equal(await readModel(MODEL), expected);
  process.env.HF_HUB_OFFLINE = "1";
  assert.equal(await readModel(MODEL), expected);
  assert.equal(hub.requests, []);
});

test("completes a snapshot that lacks a file, without fetching the weights again", async () => {
  await readModel(MODEL);
  rmSync(cached("snapshots", COMMIT, "preprocessor_config.json"));
  hub.requests = [];
  assert.equal(await readModel(MODEL), expected);
  assert.not.ok(hub.requests.includes("/storage/weights"));
});

test("two downloads at once both succeed", async () => {
  assert.equal(await Promise.all([readModel(MODEL), readModel(MODEL)]), [expected, expected]);
});

test("HF_HUB_CACHE beats HF_HOME", async () => {
  process.env.HF_HUB_CACHE = join(home, "elsewhere");
  await readModel(MODEL);
  assert.ok(existsSync(join(home, "elsewhere", "models--lab--tiny-vit", "refs", "main")));
  assert.not.ok(existsSync(cached()));
});

test("HF_HUB_OFFLINE keeps an uncached model off the network", async () => {
  process.env.HF_HUB_OFFLINE = "1";
  await assertRefused(() => readModel(MODEL), "HF_HUB_OFFLINE", FOLDER_ADVICE);
  assert.equal(hub.requests, []);
});

test("a private model needs HF_TOKEN", async () => {
  hub.token = "hf_mock";
  await assertRefused(() => readModel(MODEL), "401", "HF_TOKEN", FOLDER_ADVICE);
  process.env.HF_TOKEN = hub.token;
  assert.equal(await readModel(MODEL), expected);
});

const badDownloads = {
  "breaks off": (response, bytes) => response.write(bytes.subarray(0, 1000), () => response.destroy()),
  "ends early": (response, bytes) => response.end(bytes.subarray(0, 1000)),
  "has a wrong byte": (response, bytes) => response.end(Buffer.from(bytes).fill(7, 9000, 9001)),
  "meets a server error": (response) => response.writeHead(503).end(),
};
for (const [fault, sendBadly] of Object.entries(badDownloads)) {
  test(`a download that ${fault} is not kept, and the next one succeeds`, async () => {
    const { sendWeights } = hub;
    hub.sendWeights = sendBadly;
    await assertRefused(() => readModel(MODEL), MODEL, FOLDER_ADVICE);
    assert.is(readdirSync(cached("blobs")).length, 2);
    hub.sendWeights = sendWeights;
    assert.equal(await readModel(MODEL), expected);
  });
}

test("says why a model cannot be had", async () => {
  await assertRefused(() => readModel("hf:lab/absent"), "hf:lab/absent", "404", "Check the name");
  hub.files.delete("model.safetensors");
  await assertRefused(() => readModel(MODEL), "has no model.safetensors");
  hub.stop();
  await assertRefused(() => readModel(MODEL), hub.url, "connection failed", FOLDER_ADVICE);
});

test("refuses an unsupported model before fetching its weights", async () => {
  hub.files.set("config.json", Buffer.from('{"model_type": "bert"}'));
  await assertRefused(() => readModel(MODEL), `${MODEL}/config.json`, '"bert" is not supported');
  assert.not.ok(hub.requests.includes("/storage/weights"));
});

test("refuses a malformed name without a request", async () => {
  for (const name of ["hf:", "hf:vit", "hf:../vit", "hf:a/b/c"])
    await assertRefused(() => readModel(name), "OWNER/NAME");
  assert.equal(hub.requests, []);
});

test.run();
