import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { cachedLavapipe, lavapipeDriver } from "#dist/node/drivers/files.js";
import { installLavapipe, setUpDriver } from "#dist/node/drivers/setup.js";

const test = suite("driver setup");
// The fake tools are scripts with a #! line, and only Linux installs drivers.
const onLinux = process.platform === "linux" ? test : test.skip;
const DEBIAN_12 = { ID: "debian", VERSION_ID: "12" };
const INSTALL_CHROMIUM = "apt-get install --yes --no-install-recommends chromium";
const realEnvironment = process.env;
let folder, said;
const say = (line) => said.push(line);

test.before.each(() => {
  folder = mkdtempSync(join(tmpdir(), "lumengrad setup $x-"));
  said = [];
  process.env = { PATH: folder, XDG_CACHE_HOME: join(folder, "cache") };
});

test.after.each(() => {
  process.env = realEnvironment;
  rmSync(folder, { recursive: true });
});

/** Puts a program on the PATH that logs its command, makes the file `creates` and exits with `status`. */
function fakeTool(name, { creates, status = 0 } = {}) {
  const script = `#!${process.execPath}
    const fs = require("node:fs");
    const [name, log, creates, parent] = ${JSON.stringify([name, join(folder, "log"), creates, dirname(creates ?? "")])};
    const args = process.argv.slice(2);
    if (args[0] === "--version") process.exit(0);
    fs.appendFileSync(log, JSON.stringify([name, ...args]) + "\\n");
    if (creates) fs.mkdirSync(parent, { recursive: true }), fs.writeFileSync(creates, "");
    if (${status}) console.error(name, "is offline");
    process.exit(${status});`;
  writeFileSync(join(folder, name), script, { mode: 0o755 });
}

const fakeConda = (name, status) => fakeTool(name, { creates: cachedLavapipe().driver, status });
const fakeInstaller = (name) => fakeTool(name, { creates: join(folder, "package") });

function commandsRun() {
  if (!existsSync(join(folder, "log"))) return [];
  const lines = readFileSync(join(folder, "log"), "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}

const linesRun = () => commandsRun().map((command) => command.join(" "));
const toolsRun = () => commandsRun().map(([tool]) => tool);

/** A machine that starts with the adapter `has`, and gains one from what the fake tools install. */
function machine({ has, distribution = DEBIAN_12, isRoot = true, platform = "linux" } = {}) {
  async function adapter() {
    if (lavapipeDriver()) return { architecture: "software" };
    if (existsSync(join(folder, "package"))) return { architecture: "swiftshader" };
    return has && { architecture: has };
  }
  return { adapter, distribution: async () => distribution, isRoot, platform };
}

const refusal = (options) =>
  setUpDriver(say, machine(options)).then(
    () => "no error",
    (error) => error.message,
  );

for (const has of ["ampere", "software"]) {
  onLinux(`does nothing when the adapter is ${has}`, async () => {
    fakeConda("micromamba");
    await setUpDriver(say, machine({ has }));
    assert.equal([...toolsRun(), ...said], []);
  });
}

for (const tool of ["micromamba", "mamba", "conda"]) {
  onLinux(`installs lavapipe with ${tool}, from conda-forge alone, once`, async () => {
    fakeConda(tool);
    fakeInstaller("apt-get");
    await setUpDriver(say, machine());
    await setUpDriver(say, machine());
    const prefix = join(folder, "cache", "lumengrad", "lavapipe");
    const rest = "--override-channels --channel conda-forge mesa-lavapipe libvulkan-loader".split(" ");
    assert.equal(commandsRun(), [[tool, "create", "--yes", "--prefix", prefix, ...rest]]);
    assert.match(said.join("\n"), `into ${prefix}`);
  });
}

onLinux("replaces SwiftShader with lavapipe", async () => {
  fakeConda("micromamba");
  await setUpDriver(say, machine({ has: "swiftshader" }));
  assert.ok(lavapipeDriver());
});

onLinux("keeps SwiftShader when lavapipe cannot be had, and says why", async () => {
  fakeConda("micromamba", 1);
  fakeInstaller("apt-get");
  await setUpDriver(say, machine({ has: "swiftshader" }));
  assert.equal(toolsRun(), ["micromamba"]);
  assert.match(said.join("\n"), /micromamba is offline[^]*Using SwiftShader/);
});

onLinux("keeps the SwiftShader that the user chose", async () => {
  fakeConda("micromamba");
  process.env.VK_DRIVER_FILES = "swiftshader.json";
  await setUpDriver(say, machine({ has: "swiftshader" }));
  assert.equal([...toolsRun(), ...said], []);
});

onLinux("blames a variable that names no working driver", async () => {
  fakeInstaller("apt-get");
  process.env.VK_ICD_FILENAMES = "missing.json";
  assert.match(await refusal(), "unset VK_ICD_FILENAMES");
  assert.equal(toolsRun(), []);
});

onLinux("ignores what an interrupted install left, and starts it afresh", async () => {
  const { folder: prefix, driver, loader } = cachedLavapipe();
  for (const file of [driver, loader]) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, "cut short");
  }
  assert.is(lavapipeDriver(), undefined);
  fakeConda("micromamba");
  assert.is(await installLavapipe(say), driver);
  assert.is(lavapipeDriver(), driver);
  assert.equal([loader, `${prefix}.lock`].filter(existsSync), []);
});

onLinux("installs once when asked twice at the same time", async () => {
  fakeConda("micromamba");
  await Promise.all([installLavapipe(say), installLavapipe(say)]);
  assert.equal(toolsRun(), ["micromamba"]);
});

onLinux("turns to the distribution when conda fails", async () => {
  fakeConda("conda", 1);
  fakeInstaller("apt-get");
  await setUpDriver(say, machine());
  assert.equal(linesRun().slice(1), ["apt-get update", INSTALL_CHROMIUM]);
});

for (const [distribution, tool, packageName] of [
  [{ ID: "debian", VERSION_ID: "13" }, "apt-get", "mesa-vulkan-drivers"],
  [{ ID: "ubuntu", ID_LIKE: "debian", VERSION_ID: "24.04" }, "apt-get", "mesa-vulkan-drivers"],
  [{ ID: "rocky", ID_LIKE: "rhel centos fedora" }, "dnf", "mesa-vulkan-drivers"],
  [{ ID: "opensuse-leap", ID_LIKE: "suse opensuse" }, "zypper", "libvulkan_lvp"],
  [{ ID: "arch" }, "pacman", "vulkan-swrast"],
]) {
  onLinux(`installs ${packageName} on ${distribution.ID}`, async () => {
    fakeInstaller(tool);
    await setUpDriver(say, machine({ distribution }));
    assert.ok(commandsRun().at(-1).includes(packageName));
  });
}

onLinux("uses sudo when it needs no password", async () => {
  fakeInstaller("sudo");
  await setUpDriver(say, machine({ isRoot: false }));
  assert.is(linesRun().at(-1), `sudo --non-interactive ${INSTALL_CHROMIUM}`);
});

onLinux("stops with the line to run when it may not install", async () => {
  fakeTool("sudo", { status: 1 });
  fakeInstaller("apt-get");
  assert.match(await refusal({ isRoot: false }), `\n  sudo apt-get update && sudo ${INSTALL_CHROMIUM}`);
  assert.equal(linesRun(), ["sudo --non-interactive true"]);
});

onLinux("stops with the line to run when the package manager fails", async () => {
  fakeTool("apt-get", { status: 100 });
  assert.match(await refusal(), INSTALL_CHROMIUM);
  assert.match(said.at(-1), "apt-get is offline");
});

onLinux("points to conda when no package helps", async () => {
  fakeTool("apt-get");
  assert.match(await refusal(), /refuses .* micromamba/);
  assert.match(await refusal({ distribution: { ID: "nixos" } }), "micromamba");
});

test("installs nothing outside Linux", async () => {
  fakeConda("conda");
  assert.match(await refusal({ platform: "win32" }), "graphics driver");
  assert.equal(toolsRun(), []);
});

test.run();
