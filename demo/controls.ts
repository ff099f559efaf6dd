import { asFlag } from "../src/cli/wording.js";

/** What the page calls the options that it has. */
const CONTROLS: Record<string, string> = {
  epochs: "“Epochs”",
  batch: "“Batch”",
  lr: "“Learning rate”",
  freeze: "“Freeze the backbone”",
  out: "run",
};

export function asControl(name: string, value?: string): string {
  if (name === "column") return "“Columns”";
  if (!Object.hasOwn(CONTROLS, name)) return `the command line's ${asFlag(name, value)}`;
  return value === undefined ? CONTROLS[name] : `${CONTROLS[name]} at ${value}`;
}
