// An engine in a child process: one JSON line for each call, and one for its answer.
// Such a process answers `open`, the CASES, `run`, `result` and `dispose`, and times `run` itself.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/** The methods by which an engine prepares a case. */
export const CASES = ["attention", "step", "convolution", "resnetStep"];

const ARRAY_TYPES = { Float32Array, Uint8Array };

export function encode(message) {
  const json = JSON.stringify(message, (_, value) => {
    if (value instanceof Map) return { type: "Map", entries: [...value] };
    if (!ArrayBuffer.isView(value)) return value;
    const base64 = Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("base64");
    return { type: value.constructor.name, base64 };
  });
  return `${json}\n`;
}

export function decode(line) {
  return JSON.parse(line, (_, value) => {
    if (value?.type === "Map") return new Map(value.entries);
    if (!value?.base64) return value;
    return new ARRAY_TYPES[value.type](new Uint8Array(Buffer.from(value.base64, "base64")).buffer);
  });
}

/** Its cases also have `lastMs()`, the time of the last run without the round trip. */
export async function openRemote(program, args, options) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn");
  const exited = once(child, "exit");
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  async function call(method, argument) {
    child.stdin.write(encode({ method, argument }));
    const { value, done } = await answers.next();
    if (done) throw new Error(`${[program, ...args].join(" ")} stopped during "${method}".`);
    return decode(value);
  }

  let peakBytes;
  async function prepare(kind, spec) {
    const id = await call(kind, spec);
    let last;
    return {
      async run() {
        last = await call("run", id);
        peakBytes = last.peakBytes;
        return last.value;
      },
      lastMs: () => last.ms,
      result: () => call("result", id),
      dispose: () => call("dispose", id),
    };
  }

  return {
    ...(await call("open", options)),
    ...Object.fromEntries(CASES.map((kind) => [kind, (spec) => prepare(kind, spec)])),
    peakBytes: () => peakBytes,
    async close() {
      child.stdin.end();
      await exited;
    },
  };
}
