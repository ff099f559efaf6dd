// The commands that install packages, from conda-forge or from the distribution.
import { execFile, spawnSync } from "node:child_process";
import { promisify } from "node:util";

export type Say = (line: string) => void;

/** A program and its arguments. */
export type Command = [string, ...string[]];

/** The fields of /etc/os-release. */
export type Distribution = Record<string, string | undefined>;

export function succeeds([program, ...args]: Command): boolean {
  return spawnSync(program, args, { stdio: "ignore" }).status === 0;
}

/** The command that makes `folder` an environment with the packages, if a conda tool is at hand. */
export function condaCommand(folder: string, packages: string[]): Command | undefined {
  // A tool that the shell knows only as a function is named by one of these variables.
  const tools = ["micromamba", "mamba", process.env.MAMBA_EXE, "conda", process.env.CONDA_EXE];
  const tool = tools.find((name) => name && succeeds([name, "--version"]));
  if (!tool) return undefined;
  const channel = ["--override-channels", "--channel", "conda-forge"];
  return [tool, "create", "--yes", "--prefix", folder, ...channel, ...packages];
}

/** What root runs, in order, to install the distribution's driver. Nothing, for one we do not know. */
export function packageCommands({ ID = "", ID_LIKE = "", VERSION_ID }: Distribution): Command[] {
  const family = [ID, ...ID_LIKE.split(" ")];
  if (family.includes("debian")) {
    // Dawn refuses the lavapipe of Debian 12 and older, but their Chromium carries SwiftShader.
    const oldMesa = ID === "debian" && Number(VERSION_ID) <= 12;
    const packages = oldMesa ? ["chromium"] : ["mesa-vulkan-drivers", "libvulkan1"];
    return [
      ["apt-get", "update"],
      ["apt-get", "install", "--yes", "--no-install-recommends", ...packages],
    ];
  }
  if (family.includes("fedora")) {
    return [
      ["dnf", "install", "-y", "--setopt=install_weak_deps=False", "mesa-vulkan-drivers", "vulkan-loader"],
    ];
  }
  if (family.includes("suse")) {
    return [["zypper", "--non-interactive", "install", "--no-recommends", "libvulkan_lvp", "libvulkan1"]];
  }
  if (family.includes("arch")) {
    return [["pacman", "--sync", "--needed", "--noconfirm", "vulkan-swrast", "vulkan-icd-loader"]];
  }
  return [];
}

/** The commands as this user can run them with no password, or nothing if they cannot. */
export function asRoot(commands: Command[], isRoot: boolean): Command[] | undefined {
  if (isRoot) return commands;
  const withSudo = (command: Command): Command => ["sudo", "--non-interactive", ...command];
  return succeeds(withSudo(["true"])) ? commands.map(withSudo) : undefined;
}

/** Shows the command, and its complaints only if it fails. */
export async function run([program, ...args]: Command, say: Say): Promise<void> {
  say(`  ${[program, ...args].join(" ")}`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  await promisify(execFile)(program, args, { env, maxBuffer: Infinity });
}
