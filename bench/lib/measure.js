// Timing. An entry is one engine's prepared case: `{name, engine, work}`.

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** A row for each entry. They take turns, so that a change in the machine's speed touches all alike. */
export async function timeInterleaved(entries, { warmUps, runs }) {
  const samples = entries.map(() => ({ ms: [], hostMs: [] }));
  for (let round = -warmUps; round < runs; round++) {
    for (const [index, { work }] of entries.entries()) {
      const start = performance.now();
      await work.run();
      const ms = work.lastMs?.() ?? performance.now() - start;
      if (round < 0) continue;
      samples[index].ms.push(ms);
      if (work.hostMs) samples[index].hostMs.push(work.hostMs());
    }
  }
  return entries.map(({ name, engine, work }, index) => ({
    case: name,
    engine: engine.name,
    variant: engine.variant,
    hardware: engine.hardware,
    ms: median(samples[index].ms),
    hostMs: work.hostMs && median(samples[index].hostMs),
  }));
}
