import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { InputError } from "#dist/index.js";
import * as node from "#dist/node/index.js";
import { dataFolder, manifest, rows, TINY } from "../cli/tiny.js";
import { newFolder, succeed } from "../support/command.js";
import { errorOf } from "../support/expect.js";
import { resultsOf } from "../support/runs.js";

const { check, evaluate, explain, exportModel, exportPage, predict, report, study, train } = node;
const [data, recipe] = [manifest, TINY[1]];
const [out, image, events] = [newFolder(), join(dataFolder, rows[0][0]), []];
const result = await train({ data, recipe, out, onEvent: (event) => events.push(event) });

test("train writes the command's bytes, and returns what it prints", () => {
  const other = newFolder();
  const printed = JSON.parse(succeed("train", data, TINY, "--out", other, "--json").stdout);
  assert.equal(result, { ...printed, model: join(out, "model") });
  for (const file of ["recipe.json", "model/config.json", "model/model.safetensors"])
    assert.ok(readFileSync(join(out, file)).equals(readFileSync(join(other, file))), file);
  // The log and the checkpoint also hold times.
  assert.equal(resultsOf(out), resultsOf(other));
});

test("a run tells of itself, of each step and of each epoch", () => {
  const kinds = events.map(({ kind }) => kind).filter((kind) => ["run", "step", "epoch"].includes(kind));
  assert.is(kinds.join(" "), "run step step step epoch step step step epoch");
});

test("a caller's device stays open, and holds nothing of a job", async () => {
  const device = await node.openDevice({ precision: "f32" });
  const held = () => (device.memory.freeScratch(), device.memory.liveBytes);
  const before = held();
  await evaluate({ model: out, data, device });
  const [{ label }] = await predict({ model: out, images: image, device });
  const maps = await explain({ model: out, images: image, out: newFolder(), device });
  assert.ok(maps.length > 0 && maps.every((map) => map.label === label && existsSync(map.heatMap)));
  assert.is(held(), before);
  assert.is((await errorOf(evaluate({ model: out, data, device, precision: "mixed" }))).option, "precision");
  device.destroy();
});

test("a job that is stopped while it reads writes nothing", async () => {
  const [stop, fresh] = [new AbortController(), join(newFolder(), "run")];
  const stopped = train({ data, recipe, out: fresh, signal: stop.signal, onEvent: () => stop.abort() });
  assert.is(await errorOf(stopped), stop.signal.reason);
  assert.not(existsSync(fresh));
});

test("an unknown, mistyped or missing option is an InputError that carries its name", async () => {
  const model = out;
  for (const [job, options, name] of [
    [train, { data, out, epoch: 1 }, "epoch"],
    [train, { data, out, epochs: "1" }, "epochs"],
    [train, { data, out, lr: NaN }, "lr"],
    [train, { data, out, recipe: { epoch: 1 } }, "recipe"],
    [train, { data, out, device: {} }, "device"],
    [train, { data, out, signal: new AbortController() }, "signal"],
    [train, { data }, "out"],
    [check, { data: [] }, "data"],
    [evaluate, { model, data, column: { patient: "ID" } }, "column"],
    [predict, { model: 1, images: image }, "model"],
    [explain, { model, images: image, out, onEvent: true }, "onEvent"],
    [study, { data, out, compare: "none,full" }, "compare"],
    [report, { folder: out, images: "no" }, "images"],
    [exportModel, { model, html: "model.txt" }, "html"],
    [exportPage, { out: "page.txt" }, "out"],
    [train, undefined, undefined],
  ]) {
    const error = await errorOf(job(options));
    assert.instance(error, InputError, error.stack);
    assert.is(error.option, name, error.message);
    assert.not.match(error.message, "--");
  }
});

test("the root export bundles for a browser in under 150 KB, gzipped", async () => {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(import.meta.resolve("#dist/index.js"))],
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  const { length } = gzipSync(outputFiles[0].contents);
  assert.ok(length < 150_000, `${length} bytes`);
});

test.run();
