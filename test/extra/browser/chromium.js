// Headless Chromium, whose WebGPU runs on SwiftShader, and the real `lumengrad demo` for it to visit.
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { chromium } from "playwright-core";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { MAIN } from "../../support/command.js";

/** Compiling kernels on a busy machine is slow. */
const PATIENCE_MS = 300_000;

export function launch(args = ["--enable-unsafe-webgpu"]) {
  return chromium.launch({ executablePath: execSync("command -v chromium").toString().trim(), args });
}

export async function serveDemo() {
  const server = spawn(process.execPath, [MAIN, "demo", "--port", "0"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  process.on("exit", () => server.kill());
  const [line] = await once(server.stdout, "data");
  return { url: line.toString().trim(), close: () => server.kill() };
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
  const checked = (title, work) =>
    test(title, async (context) => {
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
