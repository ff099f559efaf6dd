// Getting OpenSlide, which reads the slides of Hamamatsu, 3DHISTECH, Leica and Ventana, and DICOM's.
// Its makers publish it as a Python wheel, which is a zip file around one library that needs nothing else, not even
// Python. conda-forge's build is not used, because it needs a newer C++ library than Node has loaded by then.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { cacheFolder } from "../storage/files.js";
import { type Command, condaCommand, run, type Say, succeeds } from "./packages.js";

const VERSION = "4.0.1.2";
/** Of the wheels for Linux on x86-64 and on Arm, for macOS and for Windows. */
const SHA256 = [
  "8ac4aa3a2277ed5e218ca0019db65bdd6e853f865eb4edd3da00e2f4acf0c923",
  "0dff14807e1b7ccfd476ca5b6945edf46908b76ec61777d35acb2a514e205c30",
  "230cdb1e2cfa88b9f28ca8f51a7b47065b20a855ad3e7ba141cd663e5a713e8c",
  "0c882f0693e4b43e187a51469bff8057de381e865765ac5508a7e1feba319116",
];
const NAMES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "libopenslide.1.dylib",
  win32: "libopenslide-1.dll",
};
const LIBRARY = NAMES[process.platform] ?? "libopenslide.so.1";

function cachedLibrary(): string {
  return join(cacheFolder(), `openslide-${VERSION}`, LIBRARY);
}

/** The libraries to try, best first. The bare name is the system's. */
export function openSlideLibraries(): string[] {
  return [cachedLibrary(), LIBRARY];
}

/** Puts it in the user's cache, unless it is there. */
export async function installOpenSlide(say: Say): Promise<void> {
  const library = cachedLibrary();
  if (existsSync(library)) return;
  say(`Installing OpenSlide, for NDPI, MRXS and DICOM slides, into ${dirname(library)} (about 8 MB).`);
  await mkdir(dirname(library), { recursive: true });
  const scratch = await mkdtemp(join(dirname(library), "download-"));
  try {
    const wanted = ["--no-deps", "--only-binary", ":all:", `openslide-bin==${VERSION}`];
    await run([...(await pipCommand(scratch, say)), "download", "--dest", scratch, ...wanted], say);
    const [name] = (await readdir(scratch)).filter((each) => each.endsWith(".whl"));
    const wheel = await readFile(join(scratch, name));
    if (!SHA256.includes(createHash("sha256").update(wheel).digest("hex")))
      throw new Error(`${name} is not the file that OpenSlide's makers published, and was not installed.`);
    const draft = join(scratch, LIBRARY);
    await writeFile(draft, unzipSync(wheel)[`openslide_bin/${LIBRARY}`], { mode: 0o755 });
    await rename(draft, library);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** pip knows the user's mirror and proxy. Where there is none, conda brings one for as long as it is needed. */
async function pipCommand(scratch: string, say: Say): Promise<Command> {
  const found = ["python3", "python", "py"].find((python) => succeeds([python, "-m", "pip", "--version"]));
  if (found) return [found, "-m", "pip"];
  const prefix = join(scratch, "python");
  const command = condaCommand(prefix, ["pip"]);
  if (!command) throw new Error("Installing OpenSlide needs pip, micromamba, mamba or conda on the PATH.");
  await run(command, say);
  return [join(prefix, process.platform === "win32" ? "python.exe" : "bin/python"), "-m", "pip"];
}
