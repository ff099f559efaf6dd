// PyTorch, in a Python process that lives as long as the engine. The work is in pytorch.py.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { openRemote } from "../lib/remote.js";

const SCRIPT = fileURLToPath(new URL("pytorch.py", import.meta.url));

export function hasTorch(python = "python3") {
  const check = "import importlib.util, sys; sys.exit(importlib.util.find_spec('torch') is None)";
  return spawnSync(python, ["-c", check]).status === 0;
}

/** The engine also has `hardware`, `precision`, and the `otherVariants` that this hardware runs. */
export function open({ python = "python3", variant = "eager f32" }) {
  return openRemote(python, ["-B", SCRIPT], { variant });
}
