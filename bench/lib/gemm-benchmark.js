// ViT-S's four linear layers in all three directions, beside the adapter's ceilings.
import { formatTable } from "../../dist/cli/common.js";
import { compileWorkload, DIRECTIONS } from "../../dist/autograd/tuner/products.js";
import { open } from "../engines/lumengrad.js";
import { bandwidthCeiling, fmaCeiling } from "./ceilings.js";
import { timeInterleaved } from "./measure.js";
import { describeAdapter } from "./table.js";

const LAYERS = { qkv: [1, 3], proj: [1, 1], fc1: [1, 4], fc2: [4, 1] };

function defaults({ miniature }, { software }) {
  if (miniature) return { images: 1, width: 8, repeats: 1, fmaFlops: 1e7, copyBytes: 2 ** 20, runs: 2 };
  // On a GPU, one product takes less time than the wait for it.
  return software
    ? { images: 4, width: 384, repeats: 1, fmaFlops: 3e9, copyBytes: 2 ** 26, runs: 15 }
    : { images: 32, width: 384, repeats: 20, fmaFlops: 4e11, copyBytes: 2 ** 27, runs: 15 };
}

/** Returns `{adapter, rows, summary}`, where the summary is of the twelve products together. */
export async function benchmarkGemm(options = {}) {
  const engine = await open(options);
  const { device, adapter } = engine;
  try {
    const { images, width, repeats, fmaFlops, copyBytes, runs } = {
      ...defaults(options, adapter),
      ...options,
    };
    const rows = 197 * images;
    const cases = [
      { name: "FMA ceiling", repeats: 1, program: await fmaCeiling(device, fmaFlops) },
      { name: "bandwidth ceiling", repeats, program: await bandwidthCeiling(device, copyBytes, repeats) },
      ...Object.entries(LAYERS).flatMap(([layer, multiples]) => {
        const [inputs, outputs] = multiples.map((multiple) => multiple * width);
        return DIRECTIONS.map((direction) => ({
          name: `gemm ${layer} ${direction} ${rows}x${inputs}x${outputs}`,
          repeats,
          program: compileWorkload(device, { direction, rows, inputs, outputs }, repeats),
        }));
      }),
    ];
    const run = (program) => () => (program.run(), device.finish());
    const entries = cases.map(({ name, program }) => ({ name, engine, work: { run: run(program) } }));
    const [fma, copy, ...products] = (await timeInterleaved(entries, { warmUps: 2, runs })).map(
      (row, index) => {
        const { program, repeats } = cases[index];
        return { ...row, ms: row.ms / repeats, gflops: program.flops / row.ms / 1e6 || undefined };
      },
    );

    const total = (term) => products.reduce((sum, row) => sum + term(row), 0);
    const gflops = total((row) => row.gflops * row.ms) / total((row) => row.ms);
    return {
      adapter,
      rows: [fma, { ...copy, gbPerSecond: (2 * copyBytes) / copy.ms / 1e6 }, ...products],
      summary: { gflops, shareOfCeiling: gflops / fma.gflops },
    };
  } finally {
    engine.close();
  }
}

export function printGemm({ adapter, rows, summary }) {
  const rates = (gflops) => [gflops.toFixed(1), `${((100 * gflops) / rows[0].gflops).toFixed(0)}%`];
  const lines = rows.map(({ case: name, ms, gflops, gbPerSecond }) =>
    gflops
      ? [name, ms.toFixed(3), ...rates(gflops)]
      : [`${name}: ${gbPerSecond.toFixed(1)} GB/s`, ms.toFixed(3), "", ""],
  );
  console.log(describeAdapter(adapter));
  console.log(
    formatTable([
      ["case", "ms", "GFLOP/s", "of ceiling"],
      ...lines,
      ["all twelve", "", ...rates(summary.gflops)],
    ]),
  );
}
