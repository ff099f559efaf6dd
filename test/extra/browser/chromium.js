// Headless Chromium, whose WebGPU runs on SwiftShader, and the real `lumengrad demo` for it to visit.
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { parse } from "csv-parse/sync";
import { chromium } from "playwright-core";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { bundle } from "../../../scripts/build-pages.js";
import { succeed } from "../../support/command.js";
import { serveDemo } from "../../support/demo-server.js";
import { expectClose } from "../../support/expect.js";

/** Only a guard against a hang: compiling kernels on a busy machine takes minutes. */
const PATIENCE_MS = 900_000;

export function launch(args = ["--enable-unsafe-webgpu"]) {
  return chromium.launch({ executablePath: execSync("command -v chromium").toString().trim(), args });
}

/** Its tests get `visit` and `url`, and fail on a console error or on any request but for the page itself. */
export function browserSuite(name) {
  const test = suite(name);
  let browser, server, complaints;
  test.before(async (context) => {
    [browser, server] = await Promise.all([launch(), serveDemo()]);
    context.url = `${server.url}?core=portable`;
    context.visit = async (address, { session, ...options } = {}) => {
      session ??= await browser.newContext(options);
      const page = await session.newPage();
      page.setDefaultTimeout(PATIENCE_MS);
      page.on("pageerror", (error) => complaints.push(error.message));
      page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
      page.on("request", (request) => {
        const isOwn = request.isNavigationRequest() || /^(blob|data):/.test(request.url());
        if (!isOwn) complaints.push(`requested ${request.url()}`);
      });
      await page.goto(address);
      return page;
    };
  });
  test.after(() => Promise.all([browser?.close(), server?.close()]));
  // A pattern after the file's name, on the command line, runs only the tests whose titles match it.
  const checked = (title, work) =>
    (new RegExp(process.argv[2] ?? "").test(title) ? test : test.skip)(title, async (context) => {
      complaints = [];
      try {
        await work(context);
        assert.equal(complaints, []);
      } finally {
        await Promise.all(browser.contexts().map((session) => session.close()));
      }
    });
  return Object.assign(checked, { run: test.run });
}

/** Waits for an element's text to match, and fails at once if the page reports an error instead. */
export async function textOf(page, selector, pattern) {
  const [wanted, failure] = [
    page.locator(selector, { hasText: pattern }),
    page.locator(".notice:not(:empty)"),
  ];
  await wanted.or(failure).first().waitFor({ state: "attached" });
  if ((await wanted.count()) === 0) assert.unreachable(await failure.first().textContent());
  return wanted.first().textContent();
}

export async function downloaded(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
  return readFileSync(await download.path());
}

/** The rows of the CSV, once this many images have been predicted. */
export async function predictions(page, count) {
  await textOf(page, "#predict-status", new RegExp(`^${count} images? predicted(, .* refused)?$`));
  return parse(await downloaded(page, "#download-csv"), { bom: true, columns: true });
}

/** The same files and columns as `lumengrad predict`, with PNG files within 1e-3 and JPEG within 1e-2. */
export function assertAgreesWithCommandLine(rows, model, folder) {
  const expected = parse(succeed("predict", model, folder).stdout, { columns: true });
  const outline = (table) => table.map((row) => [basename(row.image), ...Object.keys(row)]);
  assert.equal(outline(rows), outline(expected));
  const probabilities = (row) => Object.values(row).slice(2).map(Number);
  for (const [index, row] of rows.entries()) {
    const tolerance = row.image.endsWith(".png") ? 1e-3 : 1e-2;
    expectClose(probabilities(row), probabilities(expected[index]), tolerance, row.image);
  }
}

/** The page's `decodeImage` in Chromium. It gives a picture, or `{ problem }`. */
export async function decoderIn({ visit, url }) {
  const page = await visit(url);
  await page.addScriptTag({ content: (await bundle("images/decode.ts", { globalName: "images" })).code });
  return (bytes) =>
    page.evaluate(
      (file) => window.images.decodeImage(file).catch(({ message }) => ({ problem: message })),
      new Uint8Array(bytes),
    );
}
