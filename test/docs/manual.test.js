// What the manual names exists: pages, headings, files, commands and flags.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { newProgram } from "#dist/cli/program.js";
import { blocksOf, commandsOf, FENCE, filesIn, PAGES, ROOT, textOf } from "./pages.js";

const FLAG = /(?<![\w=-])--[a-z][a-z\d-]*[a-z\d](?![\w-])/g;
const flagsIn = (text) => text.match(FLAG) ?? [];
const proseOf = (page) => textOf(page).replace(FENCE, "");
const flagsByCommand = new Map(
  newProgram().commands.map((command) => [
    command.name(),
    ["--help", ...command.options.map(({ long }) => long)],
  ]),
);

/** As GitHub names them. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function resolves(target) {
  const [path, anchor] = target.split("#");
  return existsSync(join(ROOT, path)) && (anchor === undefined || anchorsOf(path).includes(anchor));
}

/** A page's relative links, as paths from the root. */
function linksOf(page) {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) =>
    link.startsWith("#") ? page + link : posix.join(posix.dirname(page), link),
  );
}

/** Fails with everything that `find` gives for any of the files. */
function expectNone(files, find) {
  assert.equal(
    files.flatMap((file) => find(file).map((found) => `${file}: ${found}`)),
    [],
  );
}

test("every relative link and anchor resolves", () => {
  assert.not.ok(["docs/none.md", "README.md#none"].some(resolves));
  expectNone(PAGES, (page) => linksOf(page).filter((link) => !resolves(link)));
});

test("the README lists every page, and every picture is shown", () => {
  expectNone(["README.md"], (readme) =>
    filesIn("docs", /\.md$/).filter((page) => !linksOf(readme).includes(page)),
  );
  const links = PAGES.flatMap(linksOf);
  expectNone(["docs/images"], (folder) => filesIn(folder, /./).filter((picture) => !links.includes(picture)));
});

test("every page that the code names exists", () => {
  const code = ["src", "demo", "kernels", "bench", "scripts", "examples", "test"]
    .flatMap((folder) => filesIn(folder, /\.(tsx?|js|wgsl|html|py)$/))
    .filter((file) => !file.startsWith("test/docs/"));
  expectNone(code, (file) =>
    (textOf(file).match(/(?<![\w/])docs\/[\w-]+\.md(#[\w-]+)?/g) ?? []).filter((page) => !resolves(page)),
  );
});

test("every command that is shown takes the flags that it is shown with", () => {
  expectNone(PAGES, (page) =>
    commandsOf(page)
      .map((words) => (words[0] === "npx" ? words.slice(1) : words))
      .filter(([program]) => program === "lumengrad")
      .flatMap(([, name, ...words]) => {
        const known = flagsByCommand.get(name);
        return known ? flagsIn(words.join(" ")).filter((flag) => !known.includes(flag)) : [name];
      }),
  );
});

test("every other flag that is named belongs to a command or to a benchmark", () => {
  const known = [...flagsByCommand.values()].flat();
  const benchmarks = filesIn("bench", /\.js$/).flatMap((file) => flagsIn(textOf(file)));
  const others = {
    "CHANGELOG.md": ["--stills-only"],
    "docs/cluster.md": flagsIn(textOf("src/node/slurm.ts")),
    "docs/performance.md": benchmarks,
    "docs/training-step.md": benchmarks,
  };
  expectNone(PAGES, (page) =>
    flagsIn(textOf(page)).filter((flag) => !known.includes(flag) && !others[page]?.includes(flag)),
  );
});

test("the README's kernel is an excerpt of a real one", () => {
  const codeOf = (text) => text.replace(/\/\/.*|\s/g, "");
  const [excerpt] = blocksOf("README.md", "wgsl");
  assert.match(codeOf(textOf("kernels/gemm/gemm_portable.wgsl")), codeOf(excerpt));
});

test.run();
