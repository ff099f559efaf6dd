import { proxy, type Remote } from "comlink";
import type { BenchmarkEvent } from "../worker/benchmark.js";
import type { Engine } from "../worker/main.js";
import { byId, element } from "./dom.js";
import { startEngine } from "./engine.js";
import { reportingTo } from "./messages.js";

export function setUpBenchmark(): void {
  const guarded = reportingTo("benchmark-error");
  const [run, copy] = ["run-benchmark", "copy-table"].map(byId<HTMLButtonElement>);
  const [status, table] = [byId("benchmark-status"), byId<HTMLTableElement>("timings-table")];
  let engine: Remote<Engine> | undefined;

  const show = (event: BenchmarkEvent): void => {
    if (event.kind === "self-test") {
      byId("self-test").textContent = event.verdict;
      status.textContent = "Timing…";
      return;
    }
    const { name, ms, gflops } = event.timing;
    const cells = [name, threeDigits(ms), threeDigits(gflops)];
    byId("timings").append(element("tr", {}, ...cells.map((text) => element("td", {}, text))));
    table.hidden = false;
  };

  run.onclick = guarded(async () => {
    run.disabled = copy.disabled = table.hidden = true;
    for (const id of ["timings", "self-test"]) byId(id).replaceChildren();
    status.textContent = "Compiling the kernels and testing them…";
    try {
      await (engine ??= startEngine()).runBenchmark(proxy(show));
      copy.disabled = false;
    } finally {
      run.disabled = false;
      status.textContent = copy.disabled ? "" : "Each time is a median, and includes the wait for the GPU.";
    }
  });

  copy.onclick = guarded(async () => {
    const [header, ...rows] = Array.from(table.rows, ({ cells }) =>
      [...cells].map((cell) => cell.textContent),
    );
    const lines = [header, ["---", "--:", "--:"], ...rows].map((cells) => `| ${cells.join(" | ")} |\n`);
    await navigator.clipboard.writeText(`${byId("self-test").textContent}\n\n${lines.join("")}`);
    status.textContent = "Copied.";
  });
}

function threeDigits(value: number): string {
  return value < 100 ? value.toPrecision(3) : value.toFixed(0);
}
