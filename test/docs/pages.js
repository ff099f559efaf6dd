// The manual's pages, as text.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const FENCE = /^```(\w*)\n([^]*?)^```$/gm;

export const textOf = (path) => readFileSync(join(ROOT, path), "utf8").replaceAll("\r\n", "\n");

/** The paths, from the root, of the files below a folder whose names match. */
export function filesIn(folder, pattern) {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return entry.name === "node_modules" ? [] : filesIn(path, pattern);
    return pattern.test(entry.name) ? [path] : [];
  });
}

export const PAGES = ["README.md", "CHANGELOG.md", ...filesIn("docs", /\.md$/)];

/** The text of each of a page's code blocks in one language. */
export function blocksOf(page, language) {
  return [...textOf(page).matchAll(FENCE)].filter(([, kind]) => kind === language).map(([, , text]) => text);
}

/** Each command of a page's `sh` blocks, as its words, with no comment and no quotes. */
export function commandsOf(page) {
  return blocksOf(page, "sh")
    .flatMap((text) => text.replaceAll("\\\n", " ").split("\n"))
    .map((line) => line.replace(/(^|\s)#\s.*/, "").match(/("[^"]*"|'[^']*'|\S)+/g))
    .filter(Boolean)
    .map((words) => words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2")));
}
