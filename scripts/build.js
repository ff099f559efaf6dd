// Builds dist/: a module for each file of src/, one for each .wgsl file with its reflected layout, and the pages.
import { chmod, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { buildLibrary, buildPages } from "./build-pages.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const written = new Set();

async function filesIn(folder, pattern) {
  return (await readdir(folder, { recursive: true })).filter((name) => pattern.test(name));
}

// Leaving unchanged files alone lets a build run beside a program that is loading them.
async function emit(path, text) {
  written.add(path);
  if ((await readFile(path, "utf8").catch(() => undefined)) === text) return;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
}

async function buildSources() {
  const sources = await filesIn(join(root, "src"), /(?<!\.d)\.ts$/);
  const { outputFiles } = await build({
    entryPoints: sources.map((name) => join(root, "src", name)),
    outbase: join(root, "src"),
    outdir: dist,
    format: "esm",
    target: "node20",
    write: false,
  });
  for (const file of outputFiles) await emit(file.path, file.text);
  for (const file of outputFiles) if (file.text.startsWith("#!")) await chmod(file.path, 0o755);
}

/** Replaces each `#include "name.wgsl"` line with that file of kernels/include/, once. */
async function withIncludes(path, included = new Set()) {
  // A browser need not download lines of comment. One after code stays, since it may mark a loop to unroll.
  let source = (await readFile(join(root, "kernels", path), "utf8")).replace(/^ *\/\/.*/gm, "");
  for (const [line, name] of source.matchAll(/^#include "(.+)"/gm)) {
    const repeated = included.has(name);
    const text = repeated ? "" : await withIncludes(join("include", name), included.add(name));
    source = source.replace(line, () => text);
  }
  return source;
}

async function emitKernels(pattern, valueOf) {
  for (const path of await filesIn(join(root, "kernels"), pattern)) {
    const name = path.replace(/\.wgsl$/, "");
    const value = valueOf(basename(name), await withIncludes(path));
    await emit(join(dist, "kernels", `${name}.js`), `export default ${JSON.stringify(value)};\n`);
  }
}

await buildSources();
await emitKernels(/^include.+\.wgsl$/, (_, source) => source);
const { reflectKernel } = await import(pathToFileURL(join(dist, "gpu", "reflect.js")).href);
await emitKernels(/^(?!include).+\.wgsl$/, (name, wgsl) => reflectKernel(name, wgsl, { droppable: true }));
for (const [path, text] of [...(await buildPages()), ...(await buildLibrary())])
  await emit(join(dist, path), text);
for (const name of await filesIn(dist, /\.(js|html)$/)) {
  if (!written.has(join(dist, name))) await rm(join(dist, name), { force: true });
}
