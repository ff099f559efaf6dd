// Running under `ulimit -v`, as clusters set it. That limit counts the memory that is reserved, used or not.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import type { Socket } from "node:net";

/** Only Linux has it. */
const LIMITS = "/proc/self/limits";
const GIB = 2 ** 30;
/** Without it, each WebAssembly module reserves 10 GiB, as two DICOM codecs and Node's downloads would. */
const SMALL_WASM = "--disable-wasm-trap-handler";
/** glibc reserves 64 MiB for each arena, and by default gives every thread its own. */
const BYTES_PER_ARENA = 2 * GIB;

/** In bytes. Infinity if there is none. */
export function addressSpaceLimit(): number {
  if (!existsSync(LIMITS)) return Infinity;
  const [, bytes = Infinity] = /^Max address space +(\d+)/m.exec(readFileSync(LIMITS, "utf8")) ?? [];
  return Number(bytes);
}

/** Under a limit, starts this command again with settings that reserve less, which can be given only at the start. */
export async function fitAddressSpace(): Promise<void> {
  const limit = addressSpaceLimit();
  if (limit === Infinity) return;
  if (!process.execArgv.includes(SMALL_WASM)) {
    process.env.MALLOC_ARENA_MAX = String(Math.ceil(limit / BYTES_PER_ARENA));
    const { replaceProcess } = await import("./libc.js");
    replaceProcess([process.execPath, SMALL_WASM, ...process.execArgv, ...process.argv.slice(1)]);
  }
  sayOnFailure(
    `This process may reserve only ${(limit / GIB).toFixed(1)} GiB of memory (ulimit -v ${limit / 1024}), which is the likely cause of a crash or a failed allocation. ` +
      "Raise the limit with `ulimit -v unlimited`, or ask the scheduler for more virtual memory.",
  );
}

/** Native code that runs out of memory ends the process at once. So a shell waits to hear how it ended, and speaks for it. */
function sayOnFailure(message: string): void {
  const script = 'read code; [ "${code:-1}" != 1 ] || echo "$0" >&2';
  const shell = spawn("/bin/sh", ["-c", script, message], { stdio: ["pipe", "ignore", "inherit"] });
  shell.unref();
  (shell.stdin as Socket).on("error", () => {}).unref();
  process.on("exit", (code) => shell.stdin.write(`${code}\n`));
}
