// Which adapter is picked, and what is said when Dawn cannot load. The GPUs here are mocks.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { adapterForJob, checkReachable, chooseAdapter, labelOf } from "#dist/node/drivers/choice.js";
import { listAdapters, openAdapter } from "#dist/node/drivers/dawn.js";
import { exposeOnly, grantedGpu } from "#dist/node/drivers/granted-gpu.js";
import { loadFailure } from "#dist/node/drivers/load-dawn.js";
import { FIXTURES, MAIN, newFolder, readJson } from "../support/command.js";
import { failureOf } from "../support/expect.js";

const listed = (backend, vendor, name, software = false) => ({ name, vendor, software, source: { backend } });
const SOFTWARE = listed("vulkan", "mesa", "llvmpipe (LLVM 20, 256 bits)", true);
const INTEL = listed("vulkan", "intel", "Intel(R) UHD Graphics");
const A100 = listed("vulkan", "nvidia", "NVIDIA A100");
const A10 = listed("vulkan", "nvidia", "NVIDIA A10");
const RADEON = listed("vulkan", "amd", "Radeon RX 7900");
const LAPTOP = [
  listed("d3d12", "nvidia", "NVIDIA GeForce RTX 4060"),
  listed("d3d12", "intel", "Intel(R) UHD Graphics"),
  listed("vulkan", "nvidia", "NVIDIA GeForce RTX 4060"),
  INTEL,
  listed("d3d12", "microsoft", "Microsoft Basic Render Driver", true),
];
const onUnix = process.platform === "win32" ? test.skip : test;
const adapters = await listAdapters();
const environment = process.env;
test.after.each(() => void (process.env = environment));

/** What a job with these variables is granted, where nvidia-smi knows these cards. */
function grantWith(variables, cards = []) {
  const folder = newFolder();
  const lines = cards.map((name, at) => `echo '${at}, GPU-${at}abc, 00000000:${at}B:00.0, ${name}'\n`);
  writeFileSync(join(folder, "nvidia-smi"), `#!/bin/sh\n${lines.join("")}`, { mode: 0o755 });
  process.env = { PATH: folder + delimiter + environment.PATH, ...variables };
  return grantedGpu();
}

test("words pick an adapter and its backend, and each label picks its own", async () => {
  const picks = { nvidia: 0, "Vulkan:RTX 4060": 2, vulkan: 2, INTEL: 1, "intel vulkan": 3, software: 4 };
  for (const [words, index] of Object.entries(picks))
    assert.is(chooseAdapter(LAPTOP, words), LAPTOP[index], words);
  for (const all of [LAPTOP, [A100, A10]])
    for (const each of all) assert.is(chooseAdapter(all, labelOf(each)), each);
  assert.is(chooseAdapter([A100, SOFTWARE], "lavapipe"), SOFTWARE);
  for (const words of ["radeon", ""]) {
    assert.match(await failureOf(() => chooseAdapter(LAPTOP, words)), /matches none[^]*\n {2}vulkan: Intel/);
  }
});

test("a card that Dawn would take for another is refused", async () => {
  const both = ["RTX 3060 Ti", "RTX 3060"].map((name) => ({ ...A10, name }));
  assert.is(chooseAdapter(both, "vulkan: RTX 3060"), both[1]);
  assert.match(await failureOf(() => checkReachable(both, both[1])), "while it sees RTX 3060 Ti");
  for (const each of both) assert.not.throws(() => checkReachable(both.toReversed(), each));
});

test("each of this machine's adapters opens by its label", async () => {
  assert.ok(adapters.length > 0);
  for (const each of adapters) {
    const { adapter, release } = await openAdapter({ adapter: labelOf(each) });
    release();
    assert.is(adapter.info.description, each.description);
  }
});

onUnix("a job takes the card that it was given", async () => {
  const [all, cards] = [
    [A100, A10, INTEL, SOFTWARE],
    [A100.name, A10.name],
  ];
  for (const variables of [
    { CUDA_VISIBLE_DEVICES: "1" },
    { CUDA_VISIBLE_DEVICES: "GPU-1a" },
    { SLURM_JOB_GPUS: "1" },
  ]) {
    const grant = await grantWith(variables, cards);
    assert.is(adapterForJob(all, grant), A10);
    assert.is(chooseAdapter(all, "vulkan", grant), A10);
    assert.is(chooseAdapter(all, "software", grant), SOFTWARE);
    exposeOnly(grant.card);
    assert.is(process.env.DRI_PRIME, "pci-0000_1b_00_0!");
  }
  assert.is(adapterForJob([A100], await grantWith({ SLURM_JOB_GPUS: "3" }, [A100.name])), A100);
  assert.is(adapterForJob([RADEON, SOFTWARE], await grantWith({ ROCR_VISIBLE_DEVICES: "2" })), RADEON);
  for (const none of ["", "-1", "NoDevFiles"])
    assert.is(await grantWith({ CUDA_VISIBLE_DEVICES: none }), undefined);
});

onUnix("a job stops, with the cause, rather than take software or what may be another's card", async () => {
  const failure = (visible, variables, cards) =>
    failureOf(async () =>
      adapterForJob(visible, await grantWith({ CUDA_VISIBLE_DEVICES: "1", ...variables }, cards)),
    );
  assert.match(await failure([SOFTWARE]), /CUDA_VISIBLE_DEVICES=1.*Vulkan driver.*‹adapter: software›/);
  assert.match(await failure([SOFTWARE], { CUDA_VISIBLE_DEVICES: "MIG-12" }), "MIG slice");
  assert.match(await failure([], { NVIDIA_DRIVER_CAPABILITIES: "compute,utility" }), "graphics in NVIDIA_");
  assert.match(await failure([SOFTWARE], { VK_DRIVER_FILES: "lvp.json" }), "VK_DRIVER_FILES=lvp.json hides");
  assert.match(await failure([INTEL], {}, [A100.name]), /NVIDIA A100.*not among the adapters/);
  const twins = [A100.name, A100.name];
  assert.match(await failure([A100, A100], {}, twins), /2 GPUs are visible.*ConstrainDevices/);
  assert.match(await failure([RADEON, RADEON]), "cannot tell which");
  assert.is(adapterForJob([A100, A100], await grantWith({ CUDA_VISIBLE_DEVICES: "0" }, twins)), A100);
});

const lumengrad = (nodeFlags, variables, ...args) =>
  spawnSync(process.execPath, [...nodeFlags, MAIN, ...args], {
    encoding: "utf8",
    env: { ...environment, ...variables },
  });

(adapters.every(({ software }) => software) ? test : test.skip)(
  "with only software here, a command that was given a GPU stops unless software is asked for",
  () => {
    const refused = lumengrad([], { SLURM_JOB_GPUS: "0" }, "doctor");
    assert.is(refused.status, 1);
    assert.match(refused.stdout, /^available .*software/);
    assert.match(refused.stderr, /SLURM_JOB_GPUS=0.*--adapter software/);
    const allowed = lumengrad([], { SLURM_JOB_GPUS: "0" }, "doctor", "--adapter", "software");
    assert.is(allowed.status, 0, allowed.stderr);
  },
);

test("a Dawn that cannot load is explained for each system", () => {
  const linux = { platform: "linux", arch: "x64", release: "4.18.0" };
  for (const [message, system, expected, code = "ERR_DLOPEN_FAILED"] of [
    ["/lib64/libm.so.6: version `GLIBC_2.29' not found", linux, /glibc 2.34.*doctor --setup/],
    ["/lib64/libstdc++.so.6: version `GLIBCXX_3.4.30' not found", linux, /libstdc\+\+.*doctor --setup/],
    ["Error loading shared library ld-linux-x86-64.so.2", linux, /ld-linux.*Alpine/],
    [
      "Symbol not found: _OBJC_CLASS_$_MTLLogStateDescriptor",
      { platform: "darwin", release: "23.6.0" },
      /macOS 15/,
    ],
    [
      "Das angegebene Modul wurde nicht gefunden.\r\nC:\\dawn.node",
      { platform: "win32", arch: "x64" },
      /Visual C\+\+.*vc_redist.x64/,
    ],
    [
      "Cannot find module",
      { platform: "win32", arch: "ia32" },
      /no build for win32 on ia32/,
      "MODULE_NOT_FOUND",
    ],
    ["Cannot find module", linux, /files are missing/, "MODULE_NOT_FOUND"],
  ]) {
    assert.match(loadFailure({ message, code }, system).message, expected);
  }
});

test("without Dawn, commands that need no GPU work, and the others say why not", () => {
  const mock = join(newFolder(), "old-system.mjs");
  writeFileSync(
    mock,
    `const { dlopen } = process;
    process.dlopen = (module, file, ...rest) => {
      if (file.endsWith("dawn.node")) throw new Error("libc.so.6: version \`GLIBC_2.34' not found");
      return dlopen(module, file, ...rest);
    };`,
  );
  const run = (...args) => lumengrad(["--import", pathToFileURL(mock).href], {}, ...args);
  const [model, pairs] = ["init", "pairs.csv"].map((name) => join(FIXTURES, "paired-vit", name));
  for (const args of [["--help"], ["export", model, "--html", join(newFolder(), "model.html")]]) {
    const { status, stderr } = run(...args);
    assert.is(status, 0, stderr);
  }
  for (const args of [["doctor"], ["evaluate", model, pairs]]) {
    const { status, stderr } = run(...args);
    assert.is(status, 1);
    assert.match(stderr, /^error: WebGPU \(Dawn\) cannot be loaded: it needs glibc 2.34.*\n$/m);
    assert.not.match(stderr, /\n\s+at /);
  }
});

test("on a GPU that runs no kernel, doctor, predict and train fail", () => {
  const mock = `data:text/javascript,import { globals } from "${import.meta.resolve("webgpu")}";
    globals.GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {};`;
  const [model, pairs, images] = ["init", "pairs.csv", "images"].map((name) =>
    join(FIXTURES, "paired-vit", name),
  );
  const { flags } = readJson(join(FIXTURES, "paired-vit", "expected.json"));
  const train = ["train", pairs, "--recipe", "cpc-trans", "--init", model, ...flags, "--out", newFolder()];
  for (const args of [["doctor"], ["predict", model, images], train]) {
    const { status, stdout, stderr } = lumengrad(["--import", mock], {}, ...args);
    assert.is(status, 1, stderr);
    assert.match(
      stderr,
      /^error: .* computes wrong results \(matrix products, attention.*Update its driver/m,
    );
    assert.not.match(stdout, /\.png|Trained/);
  }
});

test.run();
