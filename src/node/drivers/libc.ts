// What the C library does and Node has no call for. Linux only.
import { closeSync, openSync } from "node:fs";
import { constants, devNull } from "node:os";
import koffi from "koffi";

const libc = koffi.load(null);
const dlopen = libc.func("void *dlopen(const char *file, int flags)") as (
  file: string,
  flags: number,
) => unknown;
const dup = libc.func("int dup(int fd)") as (fd: number) => number;
const dup2 = libc.func("int dup2(int from, int to)") as (from: number, to: number) => number;
const fcntl = libc.func("int fcntl(int fd, int command, int value)") as (...values: number[]) => number;
const execv = libc.func("int execv(const char *path, const char **args)") as (
  path: string,
  args: (string | null)[],
) => number;

const STDERR = 2;

/** Loads a shared library for the life of the process. False when it is missing or broken. */
export function loadLibrary(file: string): boolean {
  return dlopen(file, constants.dlopen.RTLD_NOW) !== null;
}

/** Runs `action`, discarding what native code writes to stderr meanwhile. */
export function withoutStderr<T>(action: () => T): T {
  const stderr = dup(STDERR);
  const sink = openSync(devNull, "w");
  dup2(sink, STDERR);
  try {
    return action();
  } finally {
    dup2(stderr, STDERR);
    closeSync(stderr);
    closeSync(sink);
  }
}

/** Turns this process into another program, which keeps its id, its signals and its three streams. Returns only if it cannot. */
export function replaceProcess([program, ...args]: string[]): void {
  const F_SETFD = 2;
  // Node marks them to be closed on the way.
  for (const stream of [0, 1, STDERR]) fcntl(stream, F_SETFD, 0);
  execv(program, [program, ...args, null]);
}
