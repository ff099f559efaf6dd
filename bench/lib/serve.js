// The other end of remote.js for a WebGPU peer: `node serve.js tfjs`.
import { createInterface } from "node:readline";
import { napUntil } from "../../dist/node/drivers/waiting.js";
import { BufferMeter } from "./memory.js";
import { CASES, decode, encode } from "./remote.js";

console.log = console.error; // stdout is for the answers.

const { open } = await import(`../engines/${process.argv[2]}.js`);
const meter = new BufferMeter();
const cases = [];
let engine;
// On a software adapter our engine naps while it waits, to leave it the CPU. A peer gets the same.
let wait = (result) => result;

const methods = {
  async open({ software, ...options }) {
    if (software) wait = napUntil;
    engine = await open({ ...options, onDevice: meter.watch });
    return { name: engine.name, variant: engine.variant };
  },
  ...Object.fromEntries(
    CASES.map((kind) => [kind, async (spec) => cases.push(await engine[kind](spec)) - 1]),
  ),
  async run(id) {
    const start = performance.now();
    const value = await wait(cases[id].run());
    return { value, ms: performance.now() - start, peakBytes: meter.peakBytes };
  },
  result: (id) => cases[id].result(),
  dispose(id) {
    cases[id].dispose();
    delete cases[id];
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { method, argument } = decode(line);
  process.stdout.write(encode((await methods[method](argument)) ?? null));
}
engine?.close();
