// What several commands share.
import type { Device } from "../gpu/device.js";
import { nodePlatform } from "../node/platform.js";
import * as steps from "../workflows/steps/device.js";
import { checkOptions, Job } from "../workflows/steps/job.js";
import { narrator } from "./narrator.js";
import { asFlag, inFlags } from "./wording.js";

export const platform: typeof nodePlatform = { ...nodePlatform, wordOption: asFlag };

/** A command's flags are its workflow's options, which checks them. `Given` are those that come as arguments. */
export type Flags<Options, Given extends keyof Options> = Omit<Options, Given> & { json?: boolean };

/** For the commands that are about the device itself, and so have no workflow. */
export function onDevice<T>(choice: steps.DeviceChoice, work: (device: Device) => Promise<T>): Promise<T> {
  return steps.onDevice(
    new Job(platform, { onEvent: narrator() }),
    checkOptions(steps.choiceSchema, choice),
    work,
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
