import { useSignal } from "@preact/signals";
import { proxy, type Remote } from "comlink";
import type { VNode } from "preact";
import type { BenchmarkEvent } from "../worker/benchmark.js";
import type { Engine } from "../worker/main.js";
import { lacksGpu, startWorker } from "./engine.js";
import { Button } from "./ui/controls.js";
import { useAttempt } from "./ui/hooks.js";
import { Notice, Table } from "./ui/parts.js";

const HEADER = ["Case", "ms", "GFLOP/s"];

/** A worker of its own, so that predicting does not wait for it. */
let worker: Remote<Engine> | undefined;

export function BenchmarkView(): VNode {
  const [error, attempt] = useAttempt();
  const [verdict, status] = [useSignal(""), useSignal("Close other busy tabs first, and stop any training.")];
  const [rows, isRunning] = [useSignal<string[][]>([]), useSignal(false)];

  const show = (event: BenchmarkEvent): void => {
    status.value = "Timing…";
    if (event.kind === "self-test") return void (verdict.value = event.verdict);
    const { name, ms, gflops } = event.timing;
    rows.value = [...rows.value, [name, threeDigits(ms), threeDigits(gflops)]];
  };
  const run = async (): Promise<void> => {
    [verdict.value, rows.value, isRunning.value] = ["", [], true];
    status.value = "Compiling the kernels and testing them…";
    try {
      await (worker ??= startWorker("worker")).runBenchmark(proxy(show));
    } finally {
      isRunning.value = false;
      status.value = rows.value.length > 0 ? "Each time is a median, and includes the wait for the GPU." : "";
    }
  };
  const copy = async (): Promise<void> => {
    const lines = [HEADER, ["---", "--:", "--:"], ...rows.value].map((cells) => `| ${cells.join(" | ")} |\n`);
    await navigator.clipboard.writeText(`${verdict.value}\n\n${lines.join("")}`);
    status.value = "Copied.";
  };

  return (
    <>
      <div class="row spread">
        <div>
          <h1 tabIndex={-1}>Benchmark</h1>
          <p class="lead">Tests the kernels on this GPU, then times attention, GEMM and a training step.</p>
        </div>
        <div class="row">
          <Button id="run-benchmark" primary off={isRunning.value || lacksGpu.value} onClick={attempt(run)}>
            Run
          </Button>
          <Button id="copy-table" off={isRunning.value || rows.value.length === 0} onClick={attempt(copy)}>
            Copy as Markdown
          </Button>
        </div>
      </div>
      <Notice text={error} />
      <div class="card">
        {verdict.value && <p>{verdict.value}</p>}
        {rows.value.length > 0 && <Table header={HEADER} rows={rows.value} />}
        <p id="benchmark-status" class="hint" role="status">
          {status.value}
        </p>
      </div>
    </>
  );
}

function threeDigits(value: number): string {
  return value < 100 ? value.toPrecision(3) : value.toFixed(0);
}
