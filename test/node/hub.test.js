import { execFile, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readModel } from "#dist/node/storage/model-folder.js";
import { bytesOf, readFixture } from "../models/files/checkpoints.js";
import { assertRefused, filesOf, fixturePath } from "../models/files/fixtures.js";
import { COMMIT, listing, startMockHub, startMockProxy } from "./mock-hub.js";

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

test("a mirror's token may have any form, and one that cannot be sent is not printed", async () => {
  hub.token = "AKCp8.mirror-token";
  process.env.HF_TOKEN = "AKCp8\nmirror-token";
  const { message } = await readModel(MODEL).catch((error) => error);
  assert.match(message, "HF_TOKEN holds a line break");
  assert.not.match(message, "AKCp8");
  process.env.HF_TOKEN = `${hub.token}\r\n`;
  assert.equal(await readModel(MODEL), expected);
});

test("a file over its limit is refused by its listed size, and no more than that size is taken", async () => {
  hub.listedSizes["model.safetensors"] = 5 * 2 ** 30;
  await assertRefused(() => readModel(MODEL), `${MODEL}/model.safetensors has 5120 MiB`, "limit of 2048 MiB");
  assert.equal(hub.starts, []);
  hub.listedSizes["model.safetensors"] = 1000;
  await assertRefused(() => readModel(MODEL), "longer than the 1000 bytes");
});

const afterBytes = (count, then) => (response, bytes) =>
  bytes.length <= count
    ? response.end(bytes)
    : response.write(bytes.subarray(0, count), () => setTimeout(() => then(response), 20));
const weights = () => hub.files.get("model.safetensors");

const interruptions = {
  "breaks off": (response) => response.destroy(),
  "ends early": (response) => response.end(),
};
for (const [fault, interrupt] of Object.entries(interruptions)) {
  test(`a download that ${fault} again and again goes on from where it was`, async () => {
    const piece = Math.ceil(weights().length / 9);
    hub.sendWeights = afterBytes(piece, interrupt);
    assert.equal(await readModel(MODEL), expected);
    assert.equal(
      hub.starts,
      Array.from({ length: 9 }, (_, at) => at * piece),
    );
  });
}

test("a download that stalls times out, and starts again on a server that knows no ranges", async () => {
  process.env.HF_HUB_DOWNLOAD_TIMEOUT = "0.3";
  hub.sendWeights = afterBytes(
    1000,
    () => (hub.sendWeights = (response) => response.writeHead(200).end(weights())),
  );
  assert.equal(await readModel(MODEL), expected);
  assert.is(hub.starts.at(-1), 1000);
});

test("the next command resumes what this one gave up", async () => {
  const { sendWeights } = hub;
  hub.sendWeights = afterBytes(1000, (response) => {
    hub.sendWeights = (next) => next.writeHead(429, { "retry-after": 3600 }).end();
    response.destroy();
  });
  await assertRefused(() => readModel(MODEL), "429, too many requests", FOLDER_ADVICE);
  hub.sendWeights = sendWeights;
  assert.equal(await readModel(MODEL), expected);
  assert.equal(hub.starts, [0, 1000, 1000]);
  assert.is(readdirSync(cached("blobs")).length, FILES.length);
});

test("a caller that stops a download gets its own reason back", async () => {
  const reason = new Error("stopped");
  const onProgress = (file, done) => {
    if (file === "model.safetensors" && done > 0) throw reason;
  };
  assert.is(await readModel(MODEL, { onProgress }).catch((error) => error), reason);
  assert.equal(await readModel(MODEL), expected);
});

test("a download with a wrong byte is not kept, and the next one succeeds", async () => {
  const { sendWeights } = hub;
  hub.sendWeights = (response, bytes) => response.end(Buffer.from(bytes).fill(7, 9000, 9001));
  await assertRefused(() => readModel(MODEL), "arrived damaged", FOLDER_ADVICE);
  assert.is(readdirSync(cached("blobs")).length, 2);
  hub.sendWeights = sendWeights;
  assert.equal(await readModel(MODEL), expected);
});

test("rate limits and server errors are waited out, in the listing too", async () => {
  const faults = { 1: 429, 4: 503, 6: 429 };
  hub.intercept = (response) => {
    const status = faults[hub.requests.length];
    return status && response.writeHead(status, { "retry-after": 0.1, "content-type": "text/html" }).end();
  };
  assert.equal(await readModel(MODEL), expected);
});

test("a gated model and a filter's page are named", async () => {
  hub.intercept = (response) => response.writeHead(403, { "x-error-code": "GatedRepo" }).end();
  await assertRefused(() => readModel(MODEL), "is gated", "HF_TOKEN");
  const page = (status) => (response) =>
    response
      .writeHead(status, { "content-type": "text/html; charset=utf-8" })
      .end("<title>Site blocked</title>");
  hub.intercept = page(403);
  await assertRefused(() => readModel(MODEL), 'a web page ("Site blocked")', "filter");
  Object.assign(hub, { intercept: () => false, sendWeights: page(200) });
  await assertRefused(() => readModel(MODEL), 'a web page ("Site blocked")');
});

test("goes through a proxy, with its login, unless NO_PROXY says not to", async () => {
  const proxy = await startMockProxy(hub);
  try {
    proxy.login = "ann:p@ss";
    process.env.http_proxy = proxy.address;
    await assertRefused(() => readModel(MODEL), "the proxy wants a login");
    process.env.http_proxy = `http://ann:p%40ss@${proxy.address}`;
    assert.equal(await readModel(MODEL), expected);
    assert.is(proxy.tunnels.splice(0)[0], new URL(hub.url).host);

    rmSync(cached(), { recursive: true });
    process.env.NO_PROXY = "localhost, 127.0.0.1";
    assert.equal(await readModel(MODEL), expected);
    assert.equal(proxy.tunnels, []);
  } finally {
    proxy.stop();
  }
});

const withOpenSsl = spawnSync("openssl", ["version"]).status === 0 ? test : test.skip;
withOpenSsl(
  "through HTTPS_PROXY, an unknown certificate is named, and NODE_EXTRA_CA_CERTS lets it in",
  async () => {
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(home, name));
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock -addext subjectAltName=DNS:localhost";
    spawnSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { env: environment });
    const secure = await startMockHub("lab/tiny-vit", hub.files, {
      key: readFileSync(key),
      cert: readFileSync(cert),
    });
    const proxy = await startMockProxy(secure);
    try {
      Object.assign(process.env, {
        HF_ENDPOINT: secure.url.replace("127.0.0.1", "localhost"),
        HTTPS_PROXY: `http://${proxy.address}`,
      });
      await assertRefused(() => readModel(MODEL), "certificate is not trusted", "NODE_EXTRA_CA_CERTS");
      const program = `import("${import.meta.resolve("#dist/node/hub.js")}").then((hub) => hub.hubWeights("lab/tiny-vit"))`;
      const env = { ...process.env, NODE_EXTRA_CA_CERTS: cert };
      await promisify(execFile)(process.execPath, ["--eval", program], { env });
      assert.equal(await readModel(MODEL), expected);
      assert.ok(proxy.tunnels.length >= 2);
    } finally {
      proxy.stop();
      secure.stop();
    }
  },
);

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

test("a repository's only file of weights is its model, from the cache too", async () => {
  const { weights } = await readFixture("mae.pth");
  for (const config of [[], [["config.json", Buffer.from('{"embed_dim": 8}')]]]) {
    hub.files = new Map([["README.md", Buffer.from("A model")], ["mae.pth", bytesOf("mae.pth")], ...config]);
    assert.equal((await readModel(`${MODEL}#heads=2`)).weights, weights);
    hub.requests = [];
    assert.match((await readModel(`${MODEL}#heads=2`)).notes[0], `${MODEL}/mae.pth is read as a ViT`);
    assert.equal(hub.requests, []);
    rmSync(cached(), { recursive: true });
  }
});

test("of several files of weights, one must be named, whichever is cached", async () => {
  hub.files = new Map([
    ["small/a b+c.pth", bytesOf("dino.pth")],
    ["uni.bin", bytesOf("uni.bin")],
  ]);
  const { weights } = await readModel(`${MODEL}/small/a b+c.pth#heads=2`);
  assert.equal(weights, (await readFixture("dino.pth")).weights);
  assert.equal(hub.downloads, ["small/a b+c.pth"]);
  await assertRefused(() => readModel(MODEL), `Name one: ${MODEL}/small/a b+c.pth, ${MODEL}/uni.bin`);
  await assertRefused(() => readModel(`${MODEL}/large.pth`), "has no large.pth", `${MODEL}/uni.bin`);
});

test("weights that a config.json describes are read with it, even when they are named", async () => {
  assert.equal(await readModel(`${MODEL}/model.safetensors`), expected);
  await assertRefused(() => readModel(`${MODEL}#heads=4`), "leave #heads=4 out");
});

test("a bare file is judged before its download, by its list of tensors or else by its size", async () => {
  hub.files = new Map([["dino.pth", bytesOf("dino.pth")]]);
  await assertRefused(() => readModel(`${MODEL}#heads=3`), "3 heads");
  hub.listedSizes["dino.pth"] = 20 * 2 ** 30;
  await assertRefused(() => readModel(MODEL), "limit of 16384 MiB");
  hub.knowsRanges = false;
  await assertRefused(() => readModel(MODEL), "limit of 2048 MiB");
  assert.equal(hub.downloads, []);
  hub.listedSizes = {};
  assert.is((await readModel(`${MODEL}#heads=2`)).architecture.depth, 2);
});

test("refuses a malformed name without a request", async () => {
  for (const name of ["hf:", "hf:vit", "hf:../vit", "hf:a/b/../c"])
    await assertRefused(() => readModel(name), "OWNER/NAME");
  assert.equal(hub.requests, []);
});

test.run();
