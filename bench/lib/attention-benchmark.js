// Multi-head attention, forward and forward plus backward, at ViT-S's head shape.
import { checkAgreement } from "./agreement.js";
import { closeEngines, openEngines } from "./engines.js";
import { attentionInputs } from "./inputs.js";
import { timeInterleaved } from "./measure.js";

// The run that is checked comes first, and is warm-up enough where a run takes seconds.
function defaults({ miniature }, { software }) {
  const timing = software ? { warmUps: 0, runs: miniature ? 5 : 11 } : { warmUps: 5, runs: 30 };
  return miniature
    ? { images: 2, tokens: [37], heads: 2, ...timing }
    : { images: software ? 4 : 32, tokens: [197, 577, 1025], heads: 6, ...timing };
}

/** Takes the flags of bench/attention.js, and `say` for progress. Returns `{adapter, rows}`. */
export async function benchmarkAttention({ say = console.error, ...options } = {}) {
  const engines = await openEngines({ ...options, say });
  try {
    const { adapter } = engines[0];
    const { images, tokens: tokenCounts, heads, ...settings } = { ...defaults(options, adapter), ...options };
    const rows = [];
    for (const tokens of tokenCounts) {
      const shape = { images, tokens, heads, headSize: 64 };
      const inputs = attentionInputs(shape);
      for (const backward of [false, true]) {
        rows.push(...(await compare(engines, { ...shape, ...inputs, backward }, { ...settings, say })));
      }
    }
    return { adapter, rows };
  } finally {
    await closeEngines(engines);
  }
}

async function compare(engines, spec, settings) {
  const { images, heads, tokens, headSize, backward } = spec;
  const name = `attention ${backward ? "forward+backward" : "forward"} ${images}x${heads}x${tokens}x${headSize}`;
  settings.say(`Measuring ${name}.`);
  const entries = [];
  const results = [];
  for (const engine of engines) {
    const work = await engine.attention(spec);
    await work.run();
    const { output, gradient } = await work.result();
    entries.push({ name, engine, work });
    results.push({ engine, values: backward ? gradient : output });
  }
  checkAgreement(name, results);
  const rows = await timeInterleaved(entries, settings);
  for (const { work } of entries) await work.dispose();
  return rows.map((row) => ({ ...row, images, tokens, backward }));
}
