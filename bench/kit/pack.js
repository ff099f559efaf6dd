// Packs the engine, its benchmarks and this Node into one archive, for a Linux machine that has a GPU to lend.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { InputError } from "../../dist/errors.js";
import { vulkanLoaders } from "../../dist/node/drivers/files.js";
import { runCommand } from "../lib/command.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const MOST_MIB = 50;
const OWN_FILES = ["package.json", "LICENSE", "dist", "bench", "scripts/dependencies.js"];
const NEVER_RUN = /(\.(map|d\.[cm]?ts)|\/node_modules|\/__pycache__)$/;
const OTHER_PLATFORMS_DAWN = new RegExp(`/webgpu/dist/(?!linux-${process.arch})[^/]+$`);

/** The folders of the packages that the engine needs to run, as far as they are installed here. */
function dependencies() {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  return Object.keys(packages).filter((path) => path && !packages[path].dev && existsSync(join(root, path)));
}

function gather(kit) {
  const copy = (from, to) =>
    cpSync(from, join(kit, to), {
      recursive: true,
      dereference: true,
      filter: (path) => !NEVER_RUN.test(path) && !OTHER_PLATFORMS_DAWN.test(path),
    });
  for (const path of [...OWN_FILES, ...dependencies()]) copy(join(root, path), path);
  copy(join(root, "bench/kit/run"), "run");
  copy(process.execPath, "node");
  const loader = vulkanLoaders().find((path) => dirname(path) !== "." && existsSync(path));
  if (loader) copy(loader, join("lib", basename(loader)));
  else console.error("No Vulkan loader was found to pack, so the other machine needs its own.");
}

const command = new Command()
  .description("Makes a kit that runs on a Linux machine with no Node and no network. Unpack it, then ./run.")
  .argument("<file.tar.xz>")
  .option("--fast", "compress lightly, whatever the size comes to");

await runCommand(command, ({ fast }) => {
  if (process.platform !== "linux")
    throw new InputError("The kit holds this Node, so it must be made on Linux.");
  // npm runs a script in the package's folder, wherever it was typed.
  const archive = resolve(process.env.INIT_CWD ?? ".", command.args[0]);
  const kit = mkdtempSync(join(tmpdir(), "lumengrad-kit-"));
  try {
    gather(kit);
    const xz = `xz --threads=0 --x86 --lzma2=preset=${fast ? 0 : 6}`;
    execFileSync("tar", ["-cf", archive, "-I", xz, "--mode=a+rX", "--owner=0", "--group=0", "-C", kit, "."]);
  } finally {
    rmSync(kit, { recursive: true });
  }
  const mebibytes = statSync(archive).size / 2 ** 20;
  console.log(`${archive}: ${mebibytes.toFixed(1)} MiB`);
  if (mebibytes >= MOST_MIB && !fast) throw new Error(`The kit should be under ${MOST_MIB} MiB.`);
});
