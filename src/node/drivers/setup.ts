// Getting a software driver where there is no usable GPU.
import { execFile } from "node:child_process";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { parseEnv, promisify } from "node:util";
import { lock } from "proper-lockfile";
import { cachedLavapipe, driverVariable, lavapipeDriver } from "./files.js";
import { loadDawn, OldLibrariesError } from "./load-dawn.js";
import { installNewerNode } from "./newer-node.js";
import { asRoot, condaCommand, type Distribution, packageCommands, run, type Say } from "./packages.js";

export { lavapipeDriver, swiftShaderDriver } from "./files.js";

const NO_ADAPTER = "No WebGPU adapter was found.";
const LAVAPIPE = ["mesa-lavapipe", "libvulkan-loader"];

/** What the choice of a remedy depends on. */
export interface Machine {
  /** The adapter that would open now. */
  adapter(): Promise<Pick<GPUAdapterInfo, "architecture"> | undefined>;
  distribution(): Promise<Distribution>;
  platform: NodeJS.Platform;
  isRoot: boolean;
}

const thisMachine: Machine = {
  adapter: probeAdapter,
  distribution: async () => parseEnv(await readFile("/etc/os-release", "utf8").catch(() => "")),
  platform: process.platform,
  isRoot: process.getuid?.() === 0,
};

/** Asks another process, since a new driver may not load in one that has tried the system's. */
async function probeAdapter(): ReturnType<Machine["adapter"]> {
  await loadDawn();
  const probe = fileURLToPath(new URL("probe.js", import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [probe]);
  return (JSON.parse(stdout) as Pick<GPUAdapterInfo, "architecture"> | null) ?? undefined;
}

/** Makes `openAdapter` succeed, installing a software driver if it must, or throws with the line to run. */
export async function setUpDriver(say: Say, machine: Machine = thisMachine): Promise<void> {
  const present = await machine.adapter().catch(async (error: Error) => {
    if (!(error instanceof OldLibrariesError)) throw error;
    const folder = await installNewerNode(say);
    throw new Error(
      `A Node that can load WebGPU is ready. Run this line, add it to your ~/.bashrc, and repeat the command:\n  export PATH="${folder}:$PATH"`,
    );
  });
  const chosen = driverVariable();
  if (present && (chosen || present.architecture !== "swiftshader")) return;
  if (machine.platform !== "linux") {
    throw new Error(`${NO_ADAPTER} Update the system and its graphics driver.`);
  }

  // Worth it beside SwiftShader, and for a chosen driver too, which may lack only the loader that comes along.
  if (condaCommand(cachedLavapipe().folder, LAVAPIPE)) {
    say(present ? "There is no GPU, and SwiftShader is slow." : NO_ADAPTER);
    await installLavapipe(say).catch((error: Error) => say(error.message));
  }
  const adapter = await machine.adapter();
  if (adapter?.architecture === "swiftshader") {
    say(
      "Using SwiftShader. With micromamba, mamba or conda, `lumengrad doctor --setup` gets a faster driver.",
    );
  }
  if (adapter) return;
  if (chosen) throw new Error(`${chosen} names no driver that works. Run \`unset ${chosen}\` and try again.`);
  await installPackage(say, machine);
}

/** Puts conda-forge's lavapipe in the user's cache unless it is there, and returns its manifest's path. */
export async function installLavapipe(say: Say): Promise<string> {
  const { folder, driver, receipt } = cachedLavapipe();
  if (lavapipeDriver()) return driver;
  const command = condaCommand(folder, LAVAPIPE);
  if (!command) throw new Error("Installing lavapipe needs micromamba, mamba or conda on the PATH.");

  await mkdir(dirname(folder), { recursive: true });
  const halfAnHour = { retries: 1800, factor: 1 };
  const unlock = await lock(folder, { realpath: false, retries: halfAnHour });
  try {
    // Another process may have installed it while we waited for the lock.
    if (lavapipeDriver()) return driver;
    say(`Installing lavapipe, a software driver, from conda-forge into ${folder} (about 300 MB).`);
    await rm(folder, { recursive: true, force: true });
    await run(command, say);
    await writeFile(receipt, "");
    return driver;
  } finally {
    await unlock();
  }
}

async function installPackage(say: Say, machine: Machine): Promise<void> {
  const commands = packageCommands(await machine.distribution());
  const withConda = "Install micromamba, mamba or conda, then run: lumengrad doctor --setup";
  if (commands.length === 0) throw new Error(`${NO_ADAPTER} ${withConda}`);

  const line = commands
    .map((command) => [...(machine.isRoot ? [] : ["sudo"]), ...command].join(" "))
    .join(" && ");
  const byHand = `${NO_ADAPTER} To install a software driver, run:\n  ${line}`;
  const permitted = asRoot(commands, machine.isRoot);
  if (!permitted) throw new Error(byHand);

  say("Installing a software driver from the distribution's packages.");
  try {
    for (const command of permitted) await run(command, say);
  } catch (cause) {
    say((cause as Error).message);
    throw new Error(byHand, { cause });
  }
  if (!(await machine.adapter())) throw new Error(`Dawn refuses this distribution's driver. ${withConda}`);
}
