// Makes each page of demo/ one file, by putting its parts in place of its `<!-- include NAME -->` comments.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
/** A page holds these as text, in elements with these ids: its workers, and the predictor that it can write. */
const HELD = {
  "worker/main.ts": "worker",
  "worker/jobs/main.ts": "jobs-worker",
  "exported.html": "predictor-page",
};
const SCRIPTS = ["worker/main.ts", "worker/jobs/main.ts", "page/main.tsx", "page/exported.tsx"];
const INCLUDE = /<!-- include (\S+) -->/g;

/** Bundles a module of demo/ as a classic script, and names the packages that are in it. */
export async function bundle(path, options = {}) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [join("demo", path)],
    bundle: true,
    minify: true,
    legalComments: "none",
    alias: { pngjs: "pngjs/browser.js", fs: "./demo/absent.js", path: "./demo/absent.js" },
    inject: ["demo/node-globals.js"],
    metafile: true,
    write: false,
    ...options,
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  const packages = Object.keys(inputs).flatMap(
    (input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  return { code: outputFiles[0].text, packages };
}

async function licencesOf(packages) {
  const holders = new Map();
  for (const folder of [".", ...new Set(packages.sort())]) {
    const { name, license } = JSON.parse(await readFile(join(root, folder, "package.json"), "utf8"));
    const file = (await readdir(join(root, folder))).find((each) => /^licen[cs]e/i.test(each));
    const text = file ? (await readFile(join(root, folder, file), "utf8")).trim() : license;
    holders.set(text, [...(holders.get(text) ?? []), name]);
  }
  const sections = Array.from(holders, ([text, names]) => `== ${names.join(", ")} ==\n\n${text}`);
  return sections.join("\n\n").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}

function textElement(id, text) {
  return `<script type="application/json" id="${id}">${JSON.stringify(text).replaceAll("<", "\\u003c")}</script>`;
}

function scriptElement(path, code) {
  // esbuild escapes the closing tag, but this too would change where a browser ends the script.
  if (code.includes("<!--")) throw new Error(`demo/${path} cannot go in a page: its bundle holds "<!--".`);
  return `<script>${code}</script>`;
}

/** `lumengrad/browser`. What it takes from src/ stays in dist/, so that a program has one Module and one Tensor class. */
export async function buildLibrary() {
  const keepOutside = ({ path }) => ({ path: path.replace(/^.*\/src\//, "../"), external: true });
  const plugins = [
    { name: "engine", setup: (builder) => builder.onResolve({ filter: /^(\.\.\/)+src\// }, keepOutside) },
  ];
  const { code, packages } = await bundle("library.ts", { format: "esm", plugins });
  const types = `export declare const openJobs: import("../workflows/jobs.js").OpenJobs;
export type { BrowserFile, BrowserInputs, BrowserJobs } from "../workflows/jobs.js";\n`;
  return [
    ["browser/index.js", code],
    ["browser/index.d.ts", types],
    ["browser/LICENCES.txt", await licencesOf(packages)],
  ];
}

/** The pages' text, by their paths in dist/. */
export async function buildPages() {
  const bundles = new Map(await Promise.all(SCRIPTS.map(async (path) => [path, await bundle(path)])));
  const licences = await licencesOf([...bundles.values()].flatMap(({ packages }) => packages));

  async function include(path) {
    if (path === "licences") return licences;
    const code = bundles.get(path)?.code;
    if (path in HELD) return textElement(HELD[path], code ?? (await expand(path)));
    return code ? scriptElement(path, code) : expand(path);
  }

  async function expand(path) {
    const text = await readFile(join(root, "demo", path), "utf8");
    if (path.endsWith(".css")) return `<style>\n${text}</style>`;
    const parts = await Promise.all(Array.from(text.matchAll(INCLUDE), ([, name]) => include(name)));
    return text.replace(INCLUDE, () => parts.shift());
  }
  return [
    ["demo/index.html", await expand("index.html")],
    ["export/template.html", await expand("exported.html")],
  ];
}
