// The flags and steps that several commands share.
import { InvalidArgumentError, Option, type Command } from "commander";
import { COLUMNS, type ColumnNames } from "../data/tables/columns.js";
import { InputError } from "../errors.js";
import type { Device } from "../gpu/device.js";
import { CORES, PRECISIONS, type Choice } from "../gpu/tuning.js";
import type { StoredModel } from "../models/stored.js";
import { openDevice } from "../node/device.js";
import { readModel } from "../node/storage/model-folder.js";
import { formatBytes, say, showProgress, stopProgress } from "./progress.js";
import { inFlags } from "./wording.js";

export function withDeviceFlags(command: Command): Command {
  return command
    .addOption(new Option("--core <core>", "the multiply core").choices(["auto", ...CORES]))
    .addOption(
      new Option("--precision <precision>", "f32, or f16 with f32 sums").choices(["auto", ...PRECISIONS]),
    );
}

export function withDataFlags(command: Command): Command {
  return command
    .addOption(
      new Option("--modality <column>", "which image of each sample to use").choices(["image", "paired"]),
    )
    .option("--column <role=header>", "read a manifest's column under another name; repeatable", addColumn);
}

function addColumn(text: string, columns: ColumnNames = {}): ColumnNames {
  const [, role, header] = /^\s*(\w+)\s*=(.+)$/.exec(text) ?? [];
  const column = COLUMNS.find((name) => name === role?.toLowerCase());
  if (!column)
    throw new InvalidArgumentError(`Write ROLE=HEADER, where ROLE is one of ${COLUMNS.join(", ")}.`);
  return { ...columns, [column]: header };
}

/** Opens the adapter, names it, and closes it when `work` ends. `refusal` says why a choice must be had. */
export async function onDevice<T>(
  { core, precision, adapter }: Choice & { adapter?: string },
  work: (device: Device) => Promise<T>,
  refusal?: string,
): Promise<T> {
  const device = await openDevice({ core, precision, adapter, unchecked: true }).catch((cause: Error) => {
    throw refusal && cause instanceof InputError ? new InputError(refusal, { cause }) : cause;
  });
  try {
    say(`Adapter: ${describeDevice(device)}`);
    return await work(device);
  } finally {
    device.destroy();
  }
}

export function describeDevice({ adapter, tuning }: Device): string {
  const kind = adapter.software ? ", a software adapter that runs on the CPU" : "";
  return `${adapter.name}${kind} (${tuning.core} core, ${tuning.precision})`;
}

/** Predictions are in f32 unless asked otherwise, so that they agree from one machine to the next. */
export function forInference({ core, precision = "auto" }: Choice): Choice {
  return { core, precision: precision === "auto" && core !== "matrix" ? "f32" : precision };
}

export async function fetchModel(reference: string): Promise<StoredModel> {
  const onProgress = (file: string, done: number, total: number): void =>
    showProgress(`Downloading ${file}`, done, total, `${formatBytes(done)} of ${formatBytes(total)}`);
  return readModel(reference, { onProgress }).finally(stopProgress);
}

export async function fetchClassifier(reference: string): Promise<StoredModel> {
  const model = await fetchModel(reference);
  if (model.classes.length > 0) return model;
  throw new InputError(
    `${reference} is a backbone with no classes. Fine-tune it first: lumengrad train DATA --init ${reference}`,
  );
}

export function printJson(value: unknown): void {
  console.log(inFlags(JSON.stringify(value, null, 2)));
}

/** Columns lined up, the first to the left and the others to the right. */
export function formatTable(rows: (string | number)[][]): string {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  const cell = (value: string | number, column: number): string =>
    String(value)[column ? "padStart" : "padEnd"](widths[column]);
  return rows.map((row) => row.map(cell).join("  ")).join("\n");
}
