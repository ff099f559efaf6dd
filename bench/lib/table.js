/** The engine's name, with its variant if it has one. */
export function label({ name, variant }) {
  return variant ? `${name} (${variant})` : name;
}

const figure = (value) => (value < 100 ? value.toPrecision(3) : value.toFixed(0));
const times = (value, ours) => value && `${figure(value / ours)}x`;

/** Each column's title, and its cell from a row and our row of the same case. Empty columns are dropped. */
const COLUMNS = [
  ["case", (row, ours) => row === ours && row.case],
  ["engine", (row) => label({ name: row.engine, variant: row.variant })],
  ["ms", (row) => figure(row.ms)],
  ["time / ours", (row, ours) => row !== ours && times(row.ms, ours.ms)],
  ["ms an image", (row) => row.pairs && figure(row.ms / (2 * row.pairs))],
  ["images/s", (row) => row.imagesPerSecond && figure(row.imagesPerSecond)],
  ["GFLOP/s", (row) => row.gflops && figure(row.gflops)],
  ["host ms", (row) => row.hostMs && figure(row.hostMs)],
  ["peak MiB", (row) => row.peakBytes && figure(row.peakBytes / 2 ** 20)],
  ["memory / ours", (row, ours) => row !== ours && times(row.peakBytes, ours.peakBytes)],
];
const TEXT_COLUMNS = 2;

/** Prints what a benchmark with peers returned. */
export function printTable({ adapter, rows }, print = console.log) {
  const oursFor = (row) => rows.find((other) => other.case === row.case && other.engine === "lumengrad");
  const columns = COLUMNS.map(([title, cell]) => [title, ...rows.map((row) => cell(row, oursFor(row)) || "")])
    .filter((cells) => cells.slice(1).some(Boolean))
    .map((cells, index) => {
      const width = Math.max(...cells.map((cell) => cell.length));
      return cells.map((cell) => (index < TEXT_COLUMNS ? cell.padEnd(width) : cell.padStart(width)));
    });

  print(describeAdapter(adapter));
  const pytorch = rows.find((row) => row.hardware);
  if (pytorch) print(`PyTorch: ${pytorch.hardware}`);
  for (let line = 0; line <= rows.length; line++) {
    print(
      columns
        .map((cells) => cells[line])
        .join("  ")
        .trimEnd(),
    );
  }
}

export function describeAdapter({ name, software, core, precision }) {
  return `Adapter: ${name}${software ? " (software)" : ""}; ${core} core, ${precision}`;
}
