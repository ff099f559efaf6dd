// The steps of the Train view, as a user takes them, and small things to take them with.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { unzipSync } from "fflate";
import * as assert from "uvu/assert";
import { designModel, startingModel } from "#dist/train/design.js";
import { RECIPES } from "#dist/train/named-recipes.js";
import { newFolder, succeed } from "../../support/command.js";
import { writeModel } from "../../support/jobs.js";
import { textOf } from "./chromium.js";

export const control = (form, name) => `#${form} [name="${name}"]`;

/** A `file://` page that holds the model, as `lumengrad demo --out` writes it. */
export function pageWith(model) {
  const file = join(newFolder(), "page.html");
  succeed("demo", "--out", file, "--init", model);
  return `${pathToFileURL(file)}?core=portable`;
}

/** Far smaller than the page's own tiny one. With no starting model to resize, it needs no device. */
export async function untrainedModel() {
  const small = RECIPES.get("small");
  const architecture = { ...small.architecture, patchSize: 4, width: 16, depth: 1, heads: 2, mlpWidth: 16 };
  const design = designModel({ ...small, architecture, imageSize: 8 }, {});
  const folder = join(newFolder(), "untrained");
  await writeModel(folder, await startingModel(undefined, design, ["a", "b"]));
  return folder;
}

export async function chooseData(page, folder) {
  // Choosing a folder has hung in a tab that was behind another.
  await page.bringToFront();
  await page.setInputFiles("#data-folder", folder);
  await textOf(page, "#new-run h1", basename(folder));
}

/** Drops a folder from the disk, as a file manager does. */
export async function dropOn(page, selector, folder) {
  const { x, y } = await page.locator(selector).boundingBox();
  const devTools = await page.context().newCDPSession(page);
  const data = { items: [], files: [folder], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await devTools.send("Input.dispatchDragEvent", { type, x: x + 20, y: y + 20, data });
}

export async function unfold(page, id) {
  if (!(await page.locator(`#${id}`).evaluate(({ open }) => open))) await page.click(`#${id} > summary`);
  await page.waitForSelector(`#${id} > .stack`);
}

/** Sets a form's controls by their names: a select by its option's words or value. */
export async function fill(page, form, values) {
  for (const [name, value] of Object.entries(values)) {
    const field = page.locator(control(form, name));
    if (await field.evaluate(({ tagName }) => tagName === "SELECT")) await field.selectOption(value);
    else await field.fill(String(value));
  }
}

export function jobEnded(page) {
  return page.waitForSelector("#activity", { state: "hidden" });
}

/** The summary of the check of what is now chosen, which runs unasked. */
export function checked(page) {
  return page.textContent('#check-summary[aria-busy="false"]');
}

/** Starts the run that is set up, with these further settings. */
export async function start(page, settings) {
  await unfold(page, "more-settings");
  await fill(page, "setup", settings);
  await page.click("#start");
}

export const focusedId = (page) => page.evaluate(() => document.activeElement.id);

/** Waits for the status of the run on show, and for its job to end. */
export async function endsAs(page, status) {
  await textOf(page, "#run-status", status);
  await jobEnded(page);
  assert.equal(await page.locator(".notice:not(:empty)").allTextContents(), []);
}

/** Tabs to a control, which must be reachable, and presses keys or types there. */
export async function pressOn(page, selector, ...keys) {
  const target = page.locator(selector);
  await page.waitForSelector(`${selector}:not(:disabled)`, { state: "attached" });
  for (let tabs = 0; !(await target.evaluate((each) => each === document.activeElement)); tabs++) {
    assert.ok(tabs < 80, `Tab does not reach ${selector}`);
    await page.keyboard.press("Tab");
  }
  for (const key of keys) await page.keyboard.press(key);
}

export function unzipped(bytes) {
  const folder = newFolder();
  for (const [name, content] of Object.entries(unzipSync(bytes))) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
