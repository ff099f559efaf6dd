// A Node that brings its own C and C++ libraries, for Linux systems whose own are too old for Dawn.
import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { cacheFolder } from "../storage/files.js";
import { condaCommand, run, type Say } from "./packages.js";

const GLIBC = "2.34";
const TARGET =
  process.arch === "arm64"
    ? { subdir: "linux-aarch64", machine: "aarch64", loader: "ld-linux-aarch64.so.1" }
    : { subdir: "linux-64", machine: "x86_64", loader: "ld-linux-x86-64.so.2" };

/** Puts it in the user's cache unless it is there, and returns the folder to put on the PATH. */
export async function installNewerNode(say: Say): Promise<string> {
  const folder = join(cacheFolder(), "node");
  const [prefix, bin] = [join(folder, "conda"), join(folder, "bin")];
  if (existsSync(join(bin, "node"))) return bin;
  const command = condaCommand(prefix, ["nodejs=22", `sysroot_${TARGET.subdir}=${GLIBC}`, "patchelf"]);
  if (!command) {
    throw new Error(
      "This system's C or C++ library is too old for WebGPU (Dawn). Install micromamba, mamba or conda, which need no root, then run: lumengrad doctor --setup",
    );
  }
  say(
    `This system's libraries are too old for WebGPU (Dawn). Installing a Node with its own into ${folder}.`,
  );
  await rm(folder, { recursive: true, force: true });
  await mkdir(bin, { recursive: true });
  await run(command, say);

  // Written into the program, the paths reach no other program, as LD_LIBRARY_PATH would.
  const glibc = join(prefix, `${TARGET.machine}-conda-linux-gnu`, "sysroot", "lib64");
  const libraries = join(prefix, "lib");
  const paths = hasOldGlibc()
    ? ["--set-interpreter", join(glibc, TARGET.loader), "--set-rpath", `${glibc}:${libraries}`]
    : ["--set-rpath", libraries];
  const [patchelf, node] = ["patchelf", "node"].map((name) => join(prefix, "bin", name));
  const draft = join(folder, "draft");
  await run([patchelf, "--force-rpath", ...paths, "--output", draft, node], say);
  await rename(draft, join(bin, "node"));
  return bin;
}

function hasOldGlibc(): boolean {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime: string } };
  return header.glibcVersionRuntime.localeCompare(GLIBC, "en", { numeric: true }) < 0;
}
