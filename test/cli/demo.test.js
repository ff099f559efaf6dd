import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { encodeModel } from "#dist/models/io/model.js";
import { unpackModel } from "#dist/models/io/packed.js";
import { exportPage, readModel } from "#dist/node/index.js";
import { FIXTURES, newFolder, refuse, succeed } from "../support/command.js";
import { serveDemo } from "../support/demo-server.js";
import { expectClose } from "../support/expect.js";

const MODEL = join(FIXTURES, "models/timm-layer-scale");

test("the server gives out the page and nothing else, and a port in use is named", async () => {
  const { url, close } = await serveDemo();
  try {
    const { hostname, port } = new URL(url);
    assert.is(hostname, "127.0.0.1");
    const page = readFileSync(new URL("../../dist/demo/index.html", import.meta.url), "utf8");
    for (const path of ["", "index.html", "?core=portable"])
      assert.ok((await (await fetch(url + path)).text()) === page);
    // fetch would tidy these paths before sending them.
    for (const path of [
      "/../index.js",
      "/%2e%2e/%2e%2e/package.json",
      "/..\\index.js",
      "//",
      "/index.html/",
    ]) {
      const response = await new Promise((resolve) => get({ hostname, port, path, agent: false }, resolve));
      assert.is(response.resume().statusCode, 404, path);
    }
    refuse(["demo", "--port", port, "--init", "none"], `Port ${port} is in use`);
  } finally {
    close();
  }
});

test("--out writes the page with a starting model to 16 bits, and no path of this computer", async () => {
  const file = join(newFolder(), "page.html");
  succeed("demo", "--out", file, "--init", MODEL);
  const page = readFileSync(file, "utf8");
  assert.not.ok(page.includes(FIXTURES));
  const description = JSON.parse(page.match(/id="model">({.*?)<\/script>/)[1]);
  const bytes = new Uint8Array(Buffer.from(page.match(/class="weights">([\w+/=]+)</)[1], "base64"));
  assert.not.match(page, "timm-layer-scale");

  const [packed, { weights }] = [unpackModel(description, bytes.buffer), await readModel(MODEL)];
  assert.equal([...packed.weights.keys()], [...weights.keys()]);
  for (const [name, { shape, values }] of weights) {
    const peak = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    expectClose(packed.weights.get(name).values, values, shape.length > 1 ? peak / 65_000 : 0, name);
  }

  const again = join(newFolder(), "page.html");
  assert.equal(await exportPage({ out: again, init: MODEL }), { path: again, bytes: statSync(file).size });
  assert.ok(readFileSync(again, "utf8") === page);
});

test("--out refuses a name that is not a page's, and a start that it cannot get", () => {
  const file = join(newFolder(), "page.html");
  refuse(["demo", "--out", join(newFolder(), "model.safetensors")], "must end in .html");
  refuse(["demo", "--out", file], /dinov2-small.*For a page without one, use --init none/s);
  refuse(["demo", "--out", file, "--init", join(newFolder(), "missing")], "does not exist");
  assert.not.ok(existsSync(file));
});

test("export writes one file that holds the model, and no path of this computer", () => {
  const file = join(newFolder(), "new folder", "model.html");
  succeed("export", MODEL, "--html", file);
  const page = readFileSync(file, "utf8");
  assert.match(page, /id="model">{.*"family":"vit"/);
  assert.not.match(page, FIXTURES);
});

test("an ONNX file holds the classes and the decision, and an anonymous page no counts", async () => {
  const validation = { samples: 7654, groups: 2, sensitivity: 1, specificity: null };
  const model = await readModel(MODEL);
  const decision = { temperature: 1.5, positive: model.classes[1], threshold: 0.25, validation };
  const folder = newFolder();
  mkdirSync(folder, { recursive: true });
  for (const [name, bytes] of encodeModel({ ...model, decision })) writeFileSync(join(folder, name), bytes);
  assert.equal((await readModel(folder)).decision, decision);

  const [html, onnx] = [join(folder, "model.html"), join(folder, "model.onnx")];
  succeed("export", folder, "--html", html, "--onnx", onnx, "--anonymous");
  const graph = readFileSync(onnx, "utf8");
  assert.match(graph, JSON.stringify(model.classes));
  assert.match(graph, /threshold..0\.25/);
  assert.not.match(graph, folder);
  assert.match(readFileSync(html, "utf8"), /"threshold":0\.25}/);
});

test("export refuses a name that is not a page's, and a model that is not there", () => {
  const folder = newFolder();
  refuse(["export", MODEL, "--html", join(folder, "model.safetensors")], "must end in .html");
  refuse(["export", MODEL, "--onnx", join(folder, "model.safetensors")], "must end in .onnx");
  refuse(["export", MODEL], "--html or --onnx");
  refuse(["export", join(folder, "none"), "--html", join(folder, "model.html")], "does not exist");
  assert.not.ok(existsSync(join(folder, "model.html")));
});

test("the library, bundled whole for a browser, is under 150 KB gzipped", async () => {
  const entryPoints = [fileURLToPath(new URL("../../dist/index.js", import.meta.url))];
  const { outputFiles } = await build({
    entryPoints,
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  const { length } = gzipSync(outputFiles[0].contents);
  assert.ok(length < 150_000, `it has ${length} bytes`);
});

test.run();
